/* Neither packet boundaries nor skipping may change a verdict. */
#include <stdint.h>
#include <stdlib.h>

#include "support/first_bytes_reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (enum destination to = TO_NAME; size && to <= TO_PROXY; to++) {
		struct first_bytes whole = parser_for(to), pieces = parser_for(to);
		enum finding expected = read_packet(&whole, data, size, false),
			     found = FOUND_NOTHING;
		size_t step = data[size - 1] + 1U;

		for (size_t at = 0; !found && at < size; at += step)
			found = read_packet(&pieces, data + at, step < size - at ? step : size - at,
					    true);
		if (found != expected || whole.stage != pieces.stage ||
		    strcmp(whole.name, pieces.name) != 0)
			abort();
		/* Nothing gets through a proxy but a tunnel. */
		if (to == TO_PROXY && !found && pieces.stage == STAGE_DONE && !pieces.in_tunnel)
			abort();
	}
	return 0;
}
