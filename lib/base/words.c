/* SPDX-License-Identifier: MIT */
#include "lib/base/words.h"

#include "lib/base/text.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

static size_t newline_length(const char *at)
{
	return at[0] == '\r' && at[1] == '\n' ? 2 : at[0] == '\r' || at[0] == '\n';
}

/* Text pasted from a web page has no-break spaces, and joined files a mark in the middle. */
static size_t blank_length(const char *at)
{
	if (*at == ' ' || *at == '\t')
		return 1;
	return text_after(at, "\xc2\xa0") ? 2 : text_after(at, byte_order_mark) ? 3 : 0;
}

/* The length of a backslash that ends its line, with any comment and the newline; or 0. */
static size_t continuation_length(const char *at)
{
	if (*at != '\\')
		return 0;

	size_t length = 1 + strspn(at + 1, " \t");
	if (at[length] == '#')
		length += strcspn(at + length, "\r\n");
	return !at[length] || newline_length(at + length) ? length + newline_length(at + length)
							  : 0;
}

/* Returns the place after blanks and continuations, and counts the lines passed. */
static const char *skip_blanks(const char *at, int *line)
{
	for (;;) {
		size_t continued = continuation_length(at);

		if (!continued && !blank_length(at))
			return at;
		*line += continued > 0;
		at += continued + blank_length(at);
	}
}

static bool ends_line(const char *at)
{
	return !*at || *at == '#' || newline_length(at);
}

static bool ends_word(const char *at)
{
	return ends_line(at) || blank_length(at) || continuation_length(at);
}

static const char *key_end(const char *at)
{
	while (!ends_word(at) && *at != '=')
		at++;
	return at;
}

/* Tells "A= B=1" from "A= B", so that a forgotten value does not swallow the next key. */
static bool value_follows(const char *at)
{
	int ignored = 0;

	at = skip_blanks(at, &ignored);
	if (*at == '"' || *at == '\'')
		return true;
	return !ends_line(at) && *skip_blanks(key_end(at), &ignored) != '=';
}

/* Whether the value goes on after the blanks here: they stand beside a comma, or after the '='. */
static bool value_goes_on(const struct words *words, size_t length)
{
	int ignored = 0;

	if (!length || words->value[length - 1] == ',')
		return value_follows(words->at);
	return *skip_blanks(words->at, &ignored) == ',';
}

static const char *read_value(struct words *words)
{
	const char *problem = NULL;
	size_t length = 0;
	char quote = '\0';

	while (*words->at && !newline_length(words->at)) {
		size_t continued = continuation_length(words->at);

		if (continued && (quote || value_follows(words->at))) {
			/* All in a row at once, or each would look past the rest again. */
			for (; continued; continued = continuation_length(words->at)) {
				words->at += continued;
				words->line++;
			}
		} else if (quote ? *words->at == quote : *words->at == '"' || *words->at == '\'') {
			quote = (char)(quote ? '\0' : *words->at);
			words->at++;
		} else if (!quote && ends_word(words->at)) {
			if (!value_goes_on(words, length))
				break;
			words->at = skip_blanks(words->at, &words->line);
		} else if (length + 1 < sizeof(words->value)) {
			words->value[length++] = *words->at++;
		} else {
			problem = "its value is longer than 16 KiB; shorten it with ranges or "
				  "wildcards";
			words->at++;
		}
	}
	words->value[length] = '\0';
	if (quote)
		return "a quote is not closed; close it on the same line";
	return length ? problem : "it has no value; give one, or remove the key";
}

void words_start(struct words *words, const char *text)
{
	words->at = text;
	words->line = 1;
	words->in_line = false;
}

bool words_next_line(struct words *words)
{
	struct word rest;

	if (words->in_line) {
		while (words_next(words, &rest))
			;
		words->at += strcspn(words->at, "\r\n");
		words->at += newline_length(words->at);
		words->line++;
	}
	words->in_line = true;
	return *words->at;
}

bool words_next(struct words *words, struct word *word)
{
	words->at = skip_blanks(words->at, &words->line);
	if (ends_line(words->at))
		return false;

	const char *end = key_end(words->at);
	size_t length = (size_t)(end - words->at);

	*word = (struct word){ .line = words->line, .value = "" };
	memcpy(word->key, words->at, length < sizeof(word->key) ? length : sizeof(word->key) - 1);
	words->at = skip_blanks(end, &words->line);
	if (*words->at != '=') {
		word->problem =
			"it is not followed by '='; write Key=Value, or start a comment with #";
		return true;
	}
	words->at++;
	word->problem = read_value(words);
	word->value = words->value;
	return true;
}
