# Each bench/NAME.c is a program, and so is each folder there. All share bench/support/.

objects_in = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1)/*.c))
BENCH_NODES := $(BUILD)/bench/nodes/nodes
BENCH_LINKS := $(BUILD)/bench/links/links
BENCH_STALLS := $(BUILD)/bench/stalls/stalls
SOAK := $(BUILD)/bench/soak/soak
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard bench/*.c))

$(BENCHMARKS): %: %.o
$(BENCH_NODES): $(call objects_in,bench/nodes)
$(BENCH_LINKS): $(call objects_in,bench/links) $(patsubst %,$(BUILD)/bench/nodes/%.o,resp mqtt http)
$(BENCH_STALLS): $(call objects_in,bench/stalls)
$(SOAK): $(call objects_in,bench/soak)
$(BENCHMARKS) $(BENCH_NODES) $(BENCH_LINKS) $(BENCH_STALLS) $(SOAK): \
		$(call objects_in,bench/support) $(INTERNALS)
	@$(LINK) -o $@ $(filter %.o,$^) $(INTERNALS) $(LIBS)

$(BUILD)/bench/cert.pem:
	@mkdir -p $(@D)
	@openssl req -x509 -newkey ed25519 -noenc -days 3650 -subj /CN=localhost \
		-addext subjectAltName=IP:127.0.0.1 -keyout $(@D)/key.pem -out $@ 2>/dev/null

$(BUILD)/bench/links.pem:
	@mkdir -p $(@D)
	@openssl req -x509 -newkey ed25519 -noenc -days 3650 -subj /CN=links \
		-addext subjectAltName=IP:10.0.0.1,IP:10.0.0.2 -keyout - >$@ 2>/dev/null

NEARCAST ?= $(BUILD)/nearcast
LINKS = $(WITH_SERVERS) $(BENCH_LINKS) --nearcast $(NEARCAST)
LINKS_NEEDS := $(BENCH_LINKS) $(NEARCAST) $(BUILD)/bench/links.pem
COMPARE = $(WITH_SERVERS) $(BENCH_NODES) --nearcast $(BUILD)/nearcast --folder $(BUILD)/bench
COMPARE_NEEDS := $(BENCH_NODES) $(BUILD)/nearcast $(BUILD)/bench/cert.pem
TIME_STORE := $(BUILD)/bench/store $(BUILD)/nearcast $(BUILD)/bench/data
TRACE_WORD = $(if $(TRACE),"$(TRACE)")
TOLERANCE ?= 0.5%
DURATION ?= 10m

.PHONY: bench bench-stream bench-mqtt bench-clients bench-alerts bench-traces bench-simulator bench-poll \
	bench-pace bench-fidelity bench-links bench-store bench-stalls bench-portfolios \
	bench-estimate soak

bench: ## compare with other brokers (SHAPES="ingest wide" ROUNDS=3 PEERS=programs TRACE=file)
bench: $(COMPARE_NEEDS) $(BUILD)/bench/store
	@$(COMPARE) $(PEERS:%=--peer %) $(ROUNDS:%=--rounds %) $(if $(TRACE),--trace) $(TRACE_WORD) \
		$(OPTIONS) $(SHAPES)
	@$(if $(filter store,$(or $(SHAPES),store)),$(TIME_STORE))

bench-store: SHAPES := store
bench-store: bench ## measure what the store costs, and how fast a source restarts (ROUNDS=5)

bench-stream: SHAPES := stream-ingest stream-fan-out stream-wide stream-paced stream-idle
bench-stream: bench ## compare Server-Sent Events and WebSocket with RESP

bench-mqtt: SHAPES := mqtt-ingest mqtt-fan-out mqtt-wide mqtt-paced mqtt-ticks mqtt-idle
bench-mqtt: bench ## compare MQTT with RESP

bench-links: ## compare with Mosquitto on thin links (CASES=rates TRACE=file TLS=1 OPTIONS=...)
bench-links: $(LINKS_NEEDS)
	@$(LINKS) $(if $(TRACE),--trace) $(TRACE_WORD) $(if $(TLS),--tls $(BUILD)/bench/links.pem) \
		$(OPTIONS) $(CASES)

bench-stalls: ## find the longest turn in each large command and fault (CASES=alerts SCALE=0.1)
bench-stalls: $(BENCH_STALLS) $(NEARCAST)
	@$^ $(BUILD)/bench/stalls/data $(or $(SCALE),1) $(CASES)

bench-clients: ## time the library, publish, subscribe and replay beside hiredis and redis-cli
bench-clients: $(BUILD)/bench/clients $(BUILD)/nearcast
	@$^

bench-alerts: ## measure what alerts and other expressions cost the source (TRACE=file)
bench-alerts: $(BUILD)/bench/expressions $(BUILD)/nearcast
	@$^ $(TRACE_WORD)

bench-portfolios: ## compare a portfolio over several sources with its stocks (TRACE=file SEED=1)
bench-portfolios: $(BUILD)/bench/portfolios
	@$^ $(or $(SEED),1) $(TRACE_WORD)

bench-estimate: ## compare the updates of estimate() with a plain subscription's (TRACE=file)
bench-estimate: $(BUILD)/bench/estimate
	@$^ $(TRACE_WORD)

bench-traces: ## measure how fast traces are read (TRACE=file, which is repeated ten times)
bench-traces: $(BUILD)/bench/traces
	@$^ $(TRACE_WORD)

bench-simulator: ## time simulations of 100 to 1,000 repositories (TRACE=file)
bench-simulator: $(BUILD)/bench/simulator $(BUILD)/nearcast
	@$^ $(TRACE_WORD)

bench-poll: ## compare adaptive polling with fixed intervals (TRACE=file ITEM=name TOLERANCE=0.5%)
bench-poll: $(BUILD)/bench/poll $(BUILD)/nearcast
	@$^ "$(TRACE)" "$(ITEM)" "$(TOLERANCE)"

bench-pace: ## compare adaptive polling with a fixed interval on virtual time (TRACE=file)
bench-pace: $(BUILD)/bench/pace
	@$^ $(TRACE_WORD)

bench-fidelity: ## compare layouts (TRACES=folder SEED=1 TABLES="targets techniques queues shedding agreement")
bench-fidelity: $(BUILD)/nearcast
	@python3 bench/fidelity.py $< $(if $(TRACES),--traces "$(TRACES)") $(SEED:%=--seed %) \
		$(TABLES:%=--table %)

soak: ## churn a live overlay under ASan (DURATION=10m OPTIONS="--tagging source")
ifdef SANITIZE
soak: $(SOAK) $(BUILD)/nearcast
	@# ASan holds freed memory back, which would look like growth.
	@ASAN_OPTIONS=quarantine_size_mb=1 G_SLICE=always-malloc $^ $(DURATION) --degree 3 $(OPTIONS)
else
	@$(MAKE) --no-print-directory SANITIZE=1 soak
endif
