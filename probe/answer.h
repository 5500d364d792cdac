/* SPDX-License-Identifier: MIT */
/* Writes the probe's answer, which lib/model/probe_answer.c reads. */
#pragma once

#include "lib/model/probe_answer.h"

/* Sends the first line. Until this is called, nothing is sent. */
void answer_start(int fd);
/* These send the records at once, and empty them. If the caller has gone, they end the process. */
void answer_send(struct text *records);
/* Sends the records, and then marks the part as done. */
void answer_part(struct arena *arena, enum probe_part part, struct text *records);
/* Says why there is no more. Returns the exit status for that. */
int answer_failure(struct arena *arena, const char *problem);

void answer_add_notes(struct arena *arena, struct text *records, const struct node *node);
void answer_add_sysfs(struct arena *arena, struct text *records, const struct node *node);
void answer_add_verbs(struct arena *arena, struct text *records, const struct node *node);
void answer_add_log(struct arena *arena, struct text *records, const struct node *node);
void answer_add_devlink(struct arena *arena, struct text *records, const struct node *node);
void answer_add_fabric(struct arena *arena, struct text *records, const struct node *node);
void answer_add_value(struct arena *arena, struct text *records, const char *value);
