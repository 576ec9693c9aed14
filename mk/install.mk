# Installation and packages. PREFIX is where the files will live; DESTDIR stages them elsewhere.

PREFIX ?= /usr/local
RELEASE := nearcast-$(VERSION)
UNIT := lib/systemd/system/nearcast@.service
DOC := share/doc/nearcast
GENERATORS := $(BUILD)/packaging/manual $(BUILD)/packaging/completion
GENERATED := $(BUILD)/nearcast.1 $(BUILD)/nearcast.bash

$(GENERATORS): %: %.o $(INTERNALS)
	@$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/nearcast.1: $(BUILD)/packaging/manual
	@$< >$@

$(BUILD)/nearcast.bash: $(BUILD)/packaging/completion packaging/completion.bash
	@$< | cat - packaging/completion.bash >$@

# Made beforehand, or `sudo make install` would leave files of root's in the build.
all: $(GENERATED)

.PHONY: install install-program dist deb
install: install-program install-library ## install everything (PREFIX=/usr/local, DESTDIR=)

install-program: $(BUILD)/nearcast $(GENERATED)
	install -D $(BUILD)/nearcast "$(DESTDIR)$(PREFIX)/bin/nearcast"
	install -Dm644 $(BUILD)/nearcast.1 "$(DESTDIR)$(PREFIX)/share/man/man1/nearcast.1"
	install -Dm644 $(BUILD)/nearcast.bash \
		"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/nearcast"
	install -Dm644 -t "$(DESTDIR)$(PREFIX)/$(DOC)" README.md CHANGELOG.md LICENSE docs/* \
		examples/subscribe.* client/nearcast.h
	@# The pages and all that they link to are now in one folder.
	sed -Ei 's,\]\((\.\./)?((docs|examples|client)/)?,](,g' "$(DESTDIR)$(PREFIX)/$(DOC)"/*.md
	install -Dm644 packaging/nearcast@.service "$(DESTDIR)$(PREFIX)/$(UNIT)"
	sed -i 's|@PREFIX@|$(PREFIX)|' "$(DESTDIR)$(PREFIX)/$(UNIT)"

dist: ## pack the latest commit as build/nearcast-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=$(RELEASE)/ --output=$(BUILD)/$(RELEASE).tar.gz HEAD

deb: dist ## build Debian packages of the latest commit, in build/deb/
	$(RM) -r $(BUILD)/deb
	mkdir $(BUILD)/deb
	tar -xf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && env -u MAKEFLAGS -u SANITIZE -u BUILD \
		DEB_BUILD_OPTIONS="nocheck $$DEB_BUILD_OPTIONS" \
		dpkg-buildpackage --build=binary --no-sign
