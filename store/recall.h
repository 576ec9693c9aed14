/*
 * The one file that a repository keeps: the sources that it last knew of. With that file, it can
 * start again while every node that --join names is away.
 */
#pragma once

#include "federation/federation.h"

struct recall;

/* Gives the federation the sources in the file, and keeps the file up to date from now on. */
struct recall *recall_open(const char *folder, struct federation *federation,
                           void (*log)(const char *text));
void recall_close(struct recall *recall);
