# The client library, shared and static. Each exports only the names in client/nearcast.h.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
OBJCOPY ?= objcopy
SONAME := libnearcast.so.0

$(BUILD)/base/%.o $(BUILD)/client/%.o: COMPILE += -fPIC -fno-semantic-interposition

# From an archive, the linker takes only the objects that the client needs.
$(BUILD)/base.a: $(filter $(BUILD)/base/%,$(OBJECTS))
	@$(RM) $@
	@$(AR) qcs $@ $^

$(BUILD)/libnearcast.o: $(filter $(BUILD)/client/%,$(OBJECTS)) $(BUILD)/base.a
	@$(CC) -r -nostdlib -o $@ $^
	@$(OBJCOPY) --wildcard --keep-global-symbol='nearcast_*' $@

$(BUILD)/libnearcast.a: $(BUILD)/libnearcast.o
	@$(AR) rcs $@ $<

$(BUILD)/$(SONAME): $(BUILD)/libnearcast.o
	@$(LINK) -shared -Wl,-soname,$(SONAME) -o $@ $< \
		$(shell pkg-config --libs libevent_core openssl)
	@ln -sf $(SONAME) $(BUILD)/libnearcast.so

.PHONY: library install-library
all: library
library: $(BUILD)/libnearcast.a $(BUILD)/$(SONAME) ## build the C client library

install-library: library ## install the library, its header and its pkg-config file (PREFIX, DESTDIR)
	install -d "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(LIBDIR)/pkgconfig"
	install -m 644 client/nearcast.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(BUILD)/libnearcast.a $(BUILD)/$(SONAME) "$(DESTDIR)$(LIBDIR)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libnearcast.so"
	sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		client/nearcast.pc.in | \
		install -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/nearcast.pc"

$(BUILD)/tests/client/test_memory: private LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
