/* What the stand-in for a card counts. StandIn.java reads the same three words. */
#include <stdint.h>

struct stand_in_counts {
    uint64_t polls;
    uint64_t posts; /* Calls that post sends or receives. */
    uint64_t completions;
};

extern struct stand_in_counts stand_in_counts;
