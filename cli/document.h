/* SPDX-License-Identifier: MIT */
/* The output of --json, through json-c. If that runs out of memory, these unwind: see arena.h. */
#pragma once

#include "lib/model/finding.h"

#define JSON_NO_NUMBER (-1.0)

/* An object or an array within a document. */
struct json {
	struct arena *arena;
	struct json_object *value;
};

struct json json_document(struct arena *arena);
/* One that starts with the field "node". */
struct json json_node_document(struct arena *arena, const char *node_name);
/* These print the whole document, and free it. */
void json_print(struct json document);
/* On one line, as an item of an array whose brackets the caller prints. */
void json_print_item(struct json document, bool is_first);

/* In an array the key is NULL. */
struct json json_add_object(struct json parent, const char *key);
struct json json_add_array(struct json parent, const char *key);
/* NULL and JSON_NO_NUMBER give null. */
void json_add_text(struct json parent, const char *key, const char *text);
void json_add_number(struct json parent, const char *key, double number);
/* With these, 0 gives null. A time is in seconds since the epoch. */
void json_add_known(struct json parent, const char *key, double number);
void json_add_time(struct json parent, const char *key, int64_t time);
/* With all its digits. UINT64_MAX gives null. */
void json_add_count(struct json parent, const char *key, uint64_t count);
void json_add_truth(struct json parent, const char *key, bool truth);
void json_add_findings(struct json parent, const struct findings *findings);
