#include "output/colour.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "output/paths.h"

static const struct {
	const char *title;
	struct colour colour;
} kinds[] = {
	[FRAME_PYTHON] = {"Python", {36, 92, 74}},
	[FRAME_NATIVE] = {"Native", {208, 76, 76}},
	[FRAME_INTERPRETER] = {"Interpreter", {256, 56, 79}},
	[FRAME_KERNEL] = {"Kernel", {152, 48, 72}},
	[FRAME_MARKER] = {"Marker", {10, 14, 85}},
	[KIND_GROUP] = {"Group", {220, 8, 87}},
};

struct colour colour_of_frame(enum frame_kind kind, const char *text)
{
	const char *place = strrchr(text, '(');
	int shade = place ? (int)(XXH3_64bits(place, strcspn(place, ":)")) % 7) - 3 : 0;
	struct colour colour = kinds[kind].colour;

	colour.hue += 2 * shade;
	colour.lightness += shade;
	return colour;
}

const char *colour_title(enum frame_kind kind)
{
	return kinds[kind].title;
}

struct colour colour_of_change(uint64_t before, uint64_t now)
{
	double strength =
		fabs((double)now - (double)before) / (fmax((double)now, (double)before) ?: 1);

	return (struct colour){
		.hue = now > before ? 4 : 214,
		.saturation = (int)(88 * fmin(3 * strength, 1)),
		.lightness = (int)(89 - 21 * strength),
	};
}
