#include "profile/timeline.h"
