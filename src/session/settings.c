#include "session/settings.h"

#include "base/units.h"

void session_settings_clear(struct session_settings *settings)
{
	selection_clear(&settings->selection);
	array_free(&settings->filter.hidden_libraries);
	rule_options_clear(&settings->labels);
	rule_set_free(TAKE_PTR(settings->rules));
}

uint64_t sampling_period(const struct sampling *sampling)
{
	uint64_t frequency = sampling->frequency ?: sampling->usual_frequency;

	if (sampling->event)
		return sampling->period ?: sampling->event->usual_period;
	return (NS_PER_S + frequency / 2) / frequency;
}

uint64_t sampling_end(const struct sampling *sampling, uint64_t start_ns)
{
	return sampling->duration_ns ? start_ns + sampling->duration_ns : UINT64_MAX;
}
