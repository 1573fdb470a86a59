#include "heap/trends.h"

#include <string.h>
#include <sys/param.h>

#define MAX_PATHS 500000

/* A queue or a bounded cache loses as much as it gains. A leak gains so many times its worst loss.
 */
#define GAIN_PER_LOSS 4

/* Less than either of these is a cache that is warming up, or a lazy import. */
#define LEAST_RISES 3
#define LEAST_GAIN 16

/* Of a dozen random lengths, so many set a new record a few times in a million. */
#define CERTAIN_RISES 9

struct track {
	uint32_t seen;		/* a bit for each reading */
	struct tally_row *rows; /* one for each reading; NULL as long as all are the same */
};

_Static_assert(MAX_READINGS <= 32, "as `seen` has bits");

void trends_clear(struct trends *trends)
{
	tally_clear(&trends->paths);
	array_each(track, &trends->tracks)
		free(track->rows);
	array_free(&trends->tracks);
}

static void track_note(struct track *track, struct tally_row first, unsigned reading,
		       struct tally_row row)
{
	track->seen |= UINT32_C(1) << reading;
	if (!track->rows && memcmp(&row, &first, sizeof(row)) != 0) {
		track->rows = xcalloc(MAX_READINGS, sizeof(row));
		for (unsigned i = 0; i < reading; i++)
			track->rows[i] = first;
	}
	if (track->rows)
		track->rows[reading] = row;
}

uint64_t trends_add(struct trends *trends, const struct tally *reading)
{
	uint64_t lost = 0;

	for (uint32_t i = 0; i < reading->rows.count; i++) {
		struct tally_key key = tally_key(reading, i);
		uint32_t row;

		if (trends->tracks.count == MAX_PATHS && !tally_find(&trends->paths, key).count) {
			lost++;
			continue;
		}
		row = tally_add(&trends->paths, key, (struct tally_row){});
		if (row == trends->tracks.count) {
			trends->paths.rows.items[row] = reading->rows.items[i];
			array_push(&trends->tracks, (struct track){});
		}
		track_note(&trends->tracks.items[row], trends->paths.rows.items[row],
			   trends->readings, reading->rows.items[i]);
	}
	trends->readings++;
	return lost;
}

static unsigned count_rises(const struct tally_row *rows, unsigned count)
{
	uint64_t peak = rows[0].size;
	unsigned rises = 0;

	for (unsigned i = 1; i < count; i++) {
		rises += rows[i].size > peak;
		peak = MAX(peak, rows[i].size);
	}
	return rises;
}

/* What was gained must have stayed: for the last eighth of the readings, and at least two. */
static bool keeps_growing(const struct tally_row *rows, unsigned count)
{
	unsigned lasting = MAX(count / 8, 2);
	uint64_t base = 0, peak = 0, worst_loss = 0, kept = UINT64_MAX;

	if (count < BASE_READINGS + lasting)
		return false;
	for (unsigned i = 0; i < count; i++) {
		uint64_t length = rows[i].size;

		peak = MAX(peak, length);
		worst_loss = MAX(worst_loss, peak - length);
		if (i < BASE_READINGS)
			base = peak;
		if (i >= count - lasting)
			kept = MIN(kept, length);
	}
	return kept > base + GAIN_PER_LOSS * worst_loss &&
	       (count_rises(rows, count) >= LEAST_RISES || kept - base >= LEAST_GAIN);
}

/* A path through items sums many containers. If those only became more, their holder has grown. */
static bool are_only_more(const struct tally_row *rows, unsigned count)
{
	struct tally_row middle = rows[count / 2], last = rows[count - 1];

	return last.count > rows[0].count &&
	       last.size / last.count <= middle.size / middle.count + 1;
}

/* A reading may miss a container while the one that holds it is being resized. */
struct trend trends_get(const struct trends *trends, uint32_t row)
{
	const struct track *track = &trends->tracks.items[row];
	struct tally_row rows[MAX_READINGS];
	struct trend trend = {.kind = TREND_FLAT};
	unsigned count = 0;

	for (unsigned i = 0; i < trends->readings; i++)
		if (track->seen >> i & 1)
			rows[count++] =
				track->rows ? track->rows[i] : trends->paths.rows.items[row];
	if (!count || 2 * count < trends->readings ||
	    !(track->seen >> (MAX(trends->readings, 2) - 2)))
		return (struct trend){.kind = TREND_GONE};

	trend.length = rows[count - 1].size;
	if (trend.length > rows[0].size && !are_only_more(rows, count)) {
		trend.kind = keeps_growing(rows, count) ? TREND_GROWING : TREND_UNSTEADY;
		trend.growth = trend.length - rows[0].size;
		trend.is_doubtful =
			trend.kind == TREND_GROWING && count_rises(rows, count) < CERTAIN_RISES;
	}
	return trend;
}

bool trends_are_in_doubt(const struct trends *trends)
{
	for (uint32_t row = 0; row < trends->tracks.count; row++)
		if (trends_get(trends, row).is_doubtful)
			return true;
	return false;
}
