/* Linked lists are the C library's. This adds a loop whose body may remove the current item. */
#pragma once

#include <sys/queue.h>

#define LIST_EACH(item, head, link)                                                                \
	for (__typeof__(*LIST_FIRST(head)) *item = LIST_FIRST(head), *item##_next;                 \
	     item && (item##_next = LIST_NEXT(item, link), 1); item = item##_next)
