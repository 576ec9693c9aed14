# Tests that need more than the build's libraries, Redis and Mosquitto.

NODE_TOOLS := node_modules/.package-lock.json
EXAMPLE_MODULES := examples/node_modules/.package-lock.json

$(NODE_TOOLS): package-lock.json
$(EXAMPLE_MODULES): examples/package-lock.json
$(NODE_TOOLS) $(EXAMPLE_MODULES):
	cd $(<D) && npm ci --ignore-scripts

INTEGRATIONS := test-bench test-web test-clients test-etcd test-packaging test-namespaces

.PHONY: test-integrations $(INTEGRATIONS)
# A replica that gets no CPU for a second is taken for dead, so those tests have the machine alone.
test-integrations: $(filter-out test-etcd,$(INTEGRATIONS)) ## run the six that follow
	@$(MAKE) test-etcd

test-bench: $(COMPARE_NEEDS) $(BENCHMARKS) $(BENCH_STALLS) $(SOAK) ## build every benchmark, and try the main one and the demo
	@lab/demo.sh $(BUILD)/nearcast 1 | grep -cE '^ +[0-9.]+%  ' | grep -qx 3
	@$(COMPARE) --seconds 0.05 ingest ingest-paths >/dev/null

test-web: $(BUILD)/nearcast $(NODE_TOOLS) ## test HTTP with browsers, nginx and Prometheus
	@$(WITH_SERVERS) TEST_PROGRAM=$(abspath $<) \
		node --test --test-concurrency=2 tests/integrations/web/*.test.js

test-clients: ## test stock Redis clients, the installed library, the examples and feeds
test-clients: $(BUILD)/nearcast library $(NODE_TOOLS) $(EXAMPLE_MODULES)
	@$(MAKE) -s install-library DESTDIR=$(BUILD)/staged PREFIX=/opt/nearcast
	@$(WITH_SERVERS) TEST_PROGRAM=$(abspath $<) STAGED_LIBRARY=$(abspath $(BUILD)/staged) \
		node --test tests/integrations/clients/*.test.js

ETCD_TEST := $(BUILD)/tests/integrations/etcd/test_replicas
$(ETCD_TEST): $(ETCD_TEST).o $(BUILD)/tests/integrations/etcd/etcd.o $(BUILD)/tests/support.a $(INTERNALS)
	@$(LINK) -o $@ $^ $(LIBS) -lcmocka

test-etcd: $(BUILD)/nearcast $(ETCD_TEST) ## test standbys with a real etcd of three members
	@TEST_PROGRAM=$(abspath $<) G_SLICE=always-malloc timeout 600 $(ETCD_TEST)

test-packaging: ## install the latest commit from git and as Debian packages, and use both
	@tests/integrations/packaging.sh $(VERSION) $(BUILD_PACKAGES)

test-namespaces: ## run an overlay across network namespaces, and try the benchmark of links
test-namespaces: $(BUILD)/nearcast $(LINKS_NEEDS)
	@$(WITH_SERVERS) tests/integrations/namespaces.sh $(abspath $<)
	@$(WITH_SERVERS) tests/integrations/three_sites.sh $(abspath $<)
	@# All four trials must have a start-up time, which shows that every copy became good.
	@if unshare --map-root-user --net true; then \
		$(LINKS) --tls $(BUILD)/bench/links.pem --rates 10000 --seconds 0.2 rates client | \
			grep -cE '^ *10000 +[a-z]+ +[0-9]' | grep -qx 4; \
	fi
