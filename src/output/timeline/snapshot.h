#include "output/snapshot.h"
