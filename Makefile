# `make help` lists the targets. Each file in mk/ adds those for one job.

VERSION := 0.2.0
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

# SANITIZE=1 builds with ASan and UBSan, in a folder of its own.
ifdef SANITIZE
BUILD ?= build/sanitize
CFLAGS ?= -O1 -g1 -fno-omit-frame-pointer
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
else
BUILD ?= build
CFLAGS ?= -O2 -g1
endif

LIBRARIES := glib-2.0 libevent libevent_openssl openssl libcurl json-c libarchive libxxhash \
	jemalloc hiredis libjwt libmosquitto sqlite3 zlib
# Expanded when used, so that `make setup all` works on a machine that has none of them yet.
library_flags = $(eval library_flags := \
	$$(patsubst -I%,-isystem %,$$(shell pkg-config --cflags $(LIBRARIES))))$(library_flags)
LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lcsv -lgmp -lwslay -lm -pthread

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla $(if $(STRICT),-Werror)
LANGUAGE = -std=c11 -D_GNU_SOURCE -DNEARCAST_VERSION='"$(VERSION)"' -I. -I$(BUILD) $(library_flags)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

FOLDERS := base common core formats layout query client traces combiner source repository publishing federation net ingest store cluster lab cli
SOURCES := $(wildcard $(FOLDERS:=/*.c) $(FOLDERS:=/*/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
# Everything but main(), for the program, the tests and the benchmarks to link.
INTERNALS := $(BUILD)/internals.a

.PHONY: all clean help
all: $(BUILD)/nearcast ## build the program

$(BUILD)/nearcast: $(BUILD)/cli/main.o $(INTERNALS)
	@echo "  LD $@"
	@$(LINK) -o $@ $^ $(LIBS)

$(INTERNALS): $(filter-out %/cli/main.o,$(OBJECTS))
	@$(RM) $@
	@$(AR) qcs $@ $^

# The Makefile has the version and the flags.
$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -c -o $@ $<

clean: ## remove everything that was built
	$(RM) -r build

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile mk/*.mk | expand -t 20

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
