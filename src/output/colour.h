/* The colours of flame graphs. page/palette.js has the same ones. */
#pragma once

#include "profile/profile.h"

struct colour {
	int hue, saturation, lightness;
};

/* The hue tells the kind, which may be KIND_GROUP. Frames of one file or library share a shade. */
struct colour colour_of_frame(enum frame_kind kind, const char *text);

/* What a legend calls a kind. */
const char *colour_title(enum frame_kind kind);

/* From blue for what is gone, through grey, to red for what is new. */
struct colour colour_of_change(uint64_t before, uint64_t now);
