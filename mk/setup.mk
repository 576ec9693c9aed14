# The Debian and Ubuntu packages that each job needs.

BUILD_PACKAGES := gcc libc6-dev make pkgconf libarchive-dev libcsv-dev libcurl4-openssl-dev \
	libevent-dev libglib2.0-dev libgmp-dev libhiredis-dev libjemalloc-dev libjson-c-dev \
	libjwt-dev 'libllhttp-dev|node-llhttp' libmosquitto-dev libsqlite3-dev libssl-dev libwslay-dev \
	libxxhash-dev uthash-dev zlib1g-dev
TEST_PACKAGES := libcmocka-dev mosquitto openssl redis-server redis-tools tzdata
BENCH_PACKAGES := etcd-client etcd-server iproute2 nats-server
DEB_PACKAGES := build-essential debhelper git
CI_PACKAGES := bash-completion ccache chromium clang clang-format clang-tidy curl firefox-esr flake8 \
	libclang-rt-dev man-db mosquitto-clients mypy nginx-light prometheus python3-cryptography python3-jwt \
	python3-paho-mqtt python3-redis shellcheck systemd \
	$(if $(shell command -v npm),,nodejs npm)

asked_for = $(filter $(1),$(MAKECMDGOALS))
PACKAGES := $(BUILD_PACKAGES) \
	$(if $(call asked_for,test% bench% setup-ci),$(TEST_PACKAGES)) \
	$(if $(call asked_for,bench% test-% setup-ci),$(BENCH_PACKAGES)) \
	$(if $(call asked_for,deb dist test-% setup-ci),$(DEB_PACKAGES)) \
	$(if $(call asked_for,lint% format fuzz% test-% setup-ci),$(CI_PACKAGES))

.PHONY: setup setup-ci
setup: ## install the packages that the other goals need, as in `make setup test`
	@:
setup-ci: ## install the packages that every goal needs
	@:

# make brings an included file up to date before any goal, even under -j, and then starts afresh.
ifneq ($(call asked_for,setup setup-ci),)
ifndef MAKE_RESTARTS
include $(BUILD)/setup.stamp
.PHONY: install-packages
$(BUILD)/setup.stamp: install-packages
	@mkdir -p $(@D) && touch $@
install-packages:
	@packaging/install-packages $(PACKAGES)
endif
endif
