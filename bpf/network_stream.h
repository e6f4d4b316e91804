/* Feeds a connection's packets to the parser of first bytes, and judges the names that it finds. */
#pragma once

#include "first_bytes.h"
#include "network.h"

#define MAX_PORT_DIGITS 5

struct host_match {
	struct table table;
	struct first_bytes *parser;
	__u32 state;
};

static long match_name_byte(__u32 index, struct host_match *match)
{
	match->state = automaton_step(&match->table, match->state, *name_at(match->parser, index));
	return !match->state;
}

/* The digit that is `index` places from the left of five, unless it is a leading zero. */
static long match_port_digit(__u32 index, struct host_match *match)
{
	__u32 rest = match->parser->port;

	rest /= index < 1 ? 10000 : index < 2 ? 1000 : index < 3 ? 100 : index < 4 ? 10 : 1;

	__u64 digit = '0' + rest % 10;
	barrier_var(digit); /* The verifier knows no bounds for a remainder. */
	if (rest)
		match->state = automaton_step(&match->table, match->state, (__u8)digit);
	return 0;
}

GLOBAL int host_is_allowed(struct first_bytes *parser, __u32 table, __u32 for_client)
{
	struct host_match match = {0};

	if (!parser || !table_open(&match.table, table))
		return false;
	match.parser = parser;
	match.state = table_cell(&match.table, TABLE_HOST_START);
	bpf_loop(parser->name_size, match_name_byte, &match, 0);
	match.state = automaton_step(&match.table, match.state, ':');
	bpf_loop(MAX_PORT_DIGITS, match_port_digit, &match, 0);
	return (automaton_verdict(&match.table, match.state) &
		(VERDICT_HOST | (for_client ? VERDICT_CLIENT : 0))) != 0;
}

GLOBAL int parse_byte(struct first_bytes *parser, __u32 byte)
{
	return parser ? first_bytes_take(parser, byte) : FOUND_MALFORMED;
}

struct stream_reader {
	struct __sk_buff *skb;
	struct socket_state *state;
	const struct slot *slot;
};

INLINE bool load_chunk(struct __sk_buff *skb, struct socket_state *state)
{
	__u64 last = state->end - state->cursor - 1; /* Older verifiers cannot rule out a zero. */

	barrier_var(last);
	if (last >= CHUNK_SIZE)
		last = CHUNK_SIZE - 1;
	barrier_var(last);
	state->chunk_start = state->cursor;
	return !bpf_skb_load_bytes(skb, state->cursor, state->chunk, last + 1);
}

static long read_byte(__u32 index, struct stream_reader *reader)
{
	struct socket_state *state = reader->state;

	(void)index;
	state->cursor += first_bytes_skip(&state->parser, state->end - state->cursor);
	if (state->cursor >= state->end)
		return 1;
	if (state->cursor - state->chunk_start >= CHUNK_SIZE && !load_chunk(reader->skb, state)) {
		state->finding = FOUND_MALFORMED;
		return 1;
	}

	__u64 at = state->cursor++ - state->chunk_start;
	barrier_var(at);
	int finding = parse_byte(&state->parser, state->chunk[at % CHUNK_SIZE]);
	if (finding == FOUND_NAME &&
	    host_is_allowed(&state->parser, reader->slot->rules.table, state->is_client))
		finding = FOUND_NOTHING;
	state->finding = finding;
	return finding != FOUND_NOTHING || state->parser.stage == STAGE_DONE;
}

/* Reads the packet from `offset` on. Returns why it may not leave, or REASON_NONE. */
GLOBAL int read_first_bytes(struct __sk_buff *skb, struct socket_state *state,
			    const struct slot *slot, __u32 offset)
{
	if (!state || !slot)
		return REASON_UNREADABLE_HOST;

	struct stream_reader reader = {skb, state, slot};
	state->cursor = offset;
	state->chunk_start = offset - CHUNK_SIZE;
	state->end = skb->len;
	state->finding = FOUND_NOTHING;
	if (bpf_loop(skb->len - offset, read_byte, &reader, 0) < 0)
		return REASON_UNREADABLE_HOST;
	switch (state->finding) {
	case FOUND_NOTHING:
		return REASON_NONE;
	case FOUND_NAME:
		return REASON_POLICY;
	case FOUND_NO_NAME:
		return REASON_NO_HOST;
	case FOUND_NO_TUNNEL:
		return REASON_NO_TUNNEL;
	default:
		return REASON_UNREADABLE_HOST;
	}
}
