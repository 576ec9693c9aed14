# llhttp is a library from Debian 13 on. Debian 12 and Ubuntu 24.04 ship only its C sources, which
# are then compiled into the program.

LLHTTP_SOURCES := $(wildcard /usr/share/llhttp/*.c)

ifeq ($(LLHTTP_SOURCES),)
LIBRARIES += libllhttp
else
# Strict mode is the only mode of llhttp 9. Without it, llhttp 8 lets a header's name have spaces.
LLHTTP_FLAGS := -isystem /usr/share/include/llhttp -DLLHTTP_STRICT_MODE=1
LANGUAGE += $(LLHTTP_FLAGS)

$(INTERNALS): $(LLHTTP_SOURCES:/usr/share/%.c=$(BUILD)/%.o)

$(BUILD)/llhttp/%.o: /usr/share/llhttp/%.c
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(LLHTTP_FLAGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<
endif
