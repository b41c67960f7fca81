/* The peer of benchmarks/simulation.py: the MLE or the value-biased MLE, one stage at a time, in plain floats.
 *
 * Each estimate has `size` events (a row and an outcome, against the best reply), with their cumulative chances and
 * their log-probabilities under every parameter.
 * With a named law an event is a row, and its outcome multiplies the `slopes`. Normals come from NumPy's ziggurat, and
 * Poisson counts by inversion. It settles no ties exactly and keeps no curve, both in its favour. */
#include <math.h>
#include <stdint.h>

static uint64_t state[4] = {0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 1};

enum { FINITE, GAUSSIAN, POISSON };

static inline uint64_t bits(void *unused) {
    uint64_t sum = state[0] + state[3], shifted = state[1] << 17;
    state[2] ^= state[0], state[3] ^= state[1], state[1] ^= state[2], state[0] ^= state[3];
    state[2] ^= shifted, state[3] = state[3] << 45 | state[3] >> 19;
    return sum;
}

static inline double uniform(void *unused) { return (bits(0) >> 11) * 0x1p-53; }

/* NumPy's bitgen_t, and its sampler from libnpyrandom. */
static struct { void *state, *next_uint64, *next_uint32, *next_double, *next_raw; } source = {0, bits, 0, uniform, 0};
double random_standard_normal(void *source);

static inline double poisson(double mean, double mass) {
    double draw = uniform(0), count = 0;
    while (draw > mass && mass > 1e-18) draw -= mass, mass *= mean / ++count;
    return count;
}

double mean_loss(int64_t count, int64_t size, int64_t law, const double *cumulative, const double *logs,
                 const double *slopes, const double *means, const double *zeros, const double *losses,
                 const int64_t *ranks, int64_t biased, int64_t horizon, int64_t runs) {
    double totals[count], loss = 0;
    for (int64_t run = 0; run < runs; run++) {
        for (int64_t k = 0; k < count; k++) totals[k] = 0;
        for (int64_t stage = 1; stage <= horizon; stage++) {
            int64_t best = 0, event = 0;
            for (int64_t k = 1; k < count; k++)
                if (totals[k] > totals[best]) best = k;
            if (biased) {
                double least = totals[best] - 1.5 * log(stage);
                for (int64_t k = 0; k < count; k++)
                    if (totals[k] >= least && (ranks[k] > ranks[best] || (ranks[k] == ranks[best] && totals[k] > totals[best])))
                        best = k;
            }
            loss += losses[best];
            double draw = uniform(0);
            for (int64_t k = 0; k < size - 1; k++) event += cumulative[best * size + k] <= draw;
            event += best * size;
            const double *step = logs + event * count, *slope = slopes + event * count;
            if (law == FINITE) {
                for (int64_t k = 0; k < count; k++) totals[k] += step[k];
            } else {
                double x = law == GAUSSIAN ? means[event] + random_standard_normal(&source) : poisson(means[event], zeros[event]);
                for (int64_t k = 0; k < count; k++) totals[k] += step[k] + x * slope[k];
            }
        }
    }
    return loss / runs;
}
