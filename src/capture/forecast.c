#include "capture/forecast.h"

#include <string.h>

#define GENERATION_SAMPLES 16

void forecast_prefetch(const struct forecast *forecast, const struct unwind_input *input)
{
	size_t size = input->stack_size - input->hole_size;

	for (size_t word = 0; word < FORECAST_WORDS; word++) {
		uint64_t lines = forecast->newer[word] | forecast->older[word];

		for (; lines; lines &= lines - 1) {
			size_t depth = (64 * word + __builtin_ctzll(lines)) * CACHE_LINE_BYTES;

			if (depth > size)
				return;
			__builtin_prefetch(input->stack + size - depth);
		}
	}
}

static void expect(struct forecast *forecast, size_t line)
{
	forecast->newer[line / 64 % FORECAST_WORDS] |= UINT64_C(1) << line % 64;
}

void forecast_learn(struct forecast *forecast, const struct unwind_input *input,
		    const struct native_frame *frames, size_t count)
{
	if (++forecast->samples == GENERATION_SAMPLES) {
		memcpy(forecast->older, forecast->newer, sizeof(forecast->older));
		memset(forecast->newer, 0, sizeof(forecast->newer));
		forecast->samples = 0;
	}
	/* Registers are saved just below the caller's frame, wherever the copy's lines start. */
	for (size_t i = 1; i < count; i++) {
		size_t line =
			(input->stack_start + input->stack_size - frames[i].sp) / CACHE_LINE_BYTES;

		expect(forecast, line);
		expect(forecast, line + 1);
		expect(forecast, line + 2);
	}
}
