/*
 * A server keeps a time series for each set of labels, and a program can make up any number of
 * routes or tenants. So one profile's requests get a limited number of them.
 */
#pragma once

#include "base/interner.h"
#include "profile/profile.h"

#define MAX_REQUEST_SERIES 500

/* Of the labels that rules give. The IDs of traces make no series, and are never left out. */
bool label_makes_series(const struct profile *profile, const struct label_pair *label);

/* Appends the labels of brood's own that tell a sample's series, and returns how many there are. */
typedef size_t own_labels(const struct profile *profile, labels_id labels, struct label_pair *ret);

/*
 * Fills an empty set with the labels to be sent as OTHER_VALUES: the lighter half of the values of
 * the label that has most, again and again until the series are few enough.
 */
void series_limit(const struct profile *profile, own_labels *own, struct interner *folded);

bool series_folds(const struct interner *folded, const struct label_pair *label);
