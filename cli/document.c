/* SPDX-License-Identifier: MIT */
#include "cli/document.h"

#include <errno.h>
#include <json.h>
#include <stdio.h>

static struct json checked(struct arena *arena, json_object *value)
{
	if (!value)
		arena_give_up(arena);
	return (struct json){ arena, value };
}

static void attach(struct json parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent.value, key, value)
		: json_object_array_add(parent.value, value))
		arena_give_up(parent.arena);
}

static struct json add(struct json parent, const char *key, json_object *value)
{
	struct json child = checked(parent.arena, value);

	attach(parent, key, value);
	return child;
}

struct json json_document(struct arena *arena)
{
	return checked(arena, json_object_new_object());
}

struct json json_node_document(struct arena *arena, const char *node_name)
{
	struct json document = json_document(arena);

	json_add_text(document, "node", node_name);
	return document;
}

struct json json_add_object(struct json parent, const char *key)
{
	return add(parent, key, json_object_new_object());
}

struct json json_add_array(struct json parent, const char *key)
{
	return add(parent, key, json_object_new_array());
}

void json_add_text(struct json parent, const char *key, const char *text)
{
	if (text)
		add(parent, key, json_object_new_string(text_printable(parent.arena, text)));
	else
		attach(parent, key, NULL);
}

void json_add_number(struct json parent, const char *key, double number)
{
	if (number >= 0)
		add(parent, key,
		    json_object_new_double_s(number, text_format(parent.arena, "%.7g", number)));
	else
		attach(parent, key, NULL);
}

void json_add_known(struct json parent, const char *key, double number)
{
	json_add_number(parent, key, number > 0 ? number : JSON_NO_NUMBER);
}

void json_add_time(struct json parent, const char *key, int64_t time)
{
	json_add_count(parent, key, time > 0 ? (uint64_t)time : UINT64_MAX);
}

void json_add_count(struct json parent, const char *key, uint64_t count)
{
	if (count <= INT64_MAX)
		add(parent, key, json_object_new_int64((int64_t)count));
	else
		attach(parent, key, NULL);
}

void json_add_truth(struct json parent, const char *key, bool truth)
{
	add(parent, key, json_object_new_boolean(truth));
}

void json_add_findings(struct json parent, const struct findings *findings)
{
	struct json list = json_add_array(parent, "findings");

	FOR_EACH (finding, findings) {
		struct json entry = json_add_object(list, NULL);

		json_add_text(entry, "id", finding_name(finding->id));
		json_add_text(entry, "severity", severity_name(finding->severity));
		json_add_text(entry, "subject", finding->subject);
		json_add_text(entry, "message", finding->message);
	}
}

static void print(struct json document, int layout)
{
	/* When its buffer cannot grow, json-c drops a piece and goes on. Only errno tells. */
	errno = 0;
	const char *text = json_object_to_json_string_ext(
		document.value, layout | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!text || errno == ENOMEM)
		arena_give_up(document.arena);
	puts(text);
	json_object_put(document.value);
}

void json_print(struct json document)
{
	print(document, JSON_C_TO_STRING_PRETTY);
}

void json_print_item(struct json document, bool is_first)
{
	fputs(is_first ? "  " : ", ", stdout);
	print(document, JSON_C_TO_STRING_PLAIN);
}
