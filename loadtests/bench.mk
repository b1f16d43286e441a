# `make bench` builds the peers and runs the harness in loadtests/bench/.
#
#   ROWS=keep-alive,pipelined   rows or whole suites; ROWS=list names them
#   SERVERS=floor,weft  ROUNDS=3  SECONDS=2
#   URL=http://HOST:PORT/PATH   measures your own server instead
#
# A peer is peers/NAME.c, linked with the pkg-config modules in peer.NAME, or the Rust package
# or Go program in peers/NAME/. GO= names the Go tool. `make bench-programs` only builds.

peer.floor := liburing
peer.libuv := libuv
peer.curl := libcurl
peer.h2o := libh2o-evloop openssl
BENCH_SUBJECTS := $(filter %-echo %/hello %/proxy %/serve %/task-bench,$(EXAMPLES) $(TASK_BENCH))
BENCH_SUBJECTS += $(BUILD)/bin/io-bench $(BUILD)/bin/dns $(BUILD)/bin/httpbin $(BUILD)/bin/chat
BENCH_SUBJECTS += $(BUILD)/bin/http-bench

C_PEERS := $(patsubst loadtests/peers/%.c,$(BUILD)/peers/%,$(wildcard loadtests/peers/*.c))
RUST_PEERS := $(patsubst loadtests/peers/%/Cargo.toml,$(BUILD)/peers/%, \
                  $(wildcard loadtests/peers/*/Cargo.toml))
GO_PEERS := $(patsubst loadtests/peers/%/main.go,$(BUILD)/peers/%,$(wildcard loadtests/peers/*/main.go))
PEERS := $(C_PEERS) $(RUST_PEERS) $(GO_PEERS)
HANDSHAKER := $(BUILD)/bench-tools/handshakes

# With SERVERS, only the peers whose names start with one of them are built.
comma := ,
BENCH_SERVERS := $(subst $(comma), ,$(SERVERS))
BENCH_PROGRAMS := $(if $(filter weft%,$(or $(BENCH_SERVERS),weft)),$(BENCH_SUBJECTS)) \
                  $(filter $(or $(BENCH_SERVERS:%=$(BUILD)/peers/%%),%),$(PEERS))

.PHONY: bench bench-programs bench-packages
bench: bench-packages $(if $(URL)$(filter list,$(ROWS)),,bench-programs)
	@PYTHONPATH=loadtests $(PYTHON) -m bench --build $(BUILD) $(if $(URL),--url '$(URL)') \
	    $(if $(ROWS),--rows '$(ROWS)') $(if $(SERVERS),--servers '$(SERVERS)') \
	    $(if $(ROUNDS),--rounds $(ROUNDS)) $(if $(SECONDS),--seconds $(SECONDS))

bench-programs: $(BENCH_PROGRAMS) $(HANDSHAKER) $(addprefix $(BUILD)/peers/,echo-load floor udp-floor feed-floor)

$(BUILD)/bin/io-bench: $(call objects,$(PROGRAM_TREE),$(wildcard loadtests/io-bench/*.c)) \
        $(call program_archives,net)
	$(call say,LINK) $(LINK_PROGRAM) $^ $(net.link) -o $@

BENCH_CLIENTS := $(BUILD)/bin/websocket-load $(BUILD)/bin/client-bench
bench-programs: $(BENCH_CLIENTS)
$(BENCH_CLIENTS): $(BUILD)/bin/%: $(BUILD)/$(PROGRAM_TREE)/loadtests/%.o \
        $(call program_archives,http)
	$(call say,LINK) $(LINK_PROGRAM) $^ $(http.link) -o $@

$(BUILD)/$(PROGRAM_TREE)/loadtests/http-bench.o: INCLUDES = $(examples.includes)
$(BUILD)/bin/http-bench: $(call objects,$(PROGRAM_TREE),loadtests/http-bench.c) \
        $(BUILD)/$(PROGRAM_TREE)/examples/support.a $(call program_archives,http)
	$(call say,LINK) $(LINK_PROGRAM) $^ $(http.link) -o $@

bench-packages:
	@$(if $(shell command -v apt-get),.ci/install-packages $(if $(URL),python3 wrk,$(needs.bench)))

$(BUILD)/peers/floor $(BUILD)/peers/feed-floor: loadtests/peers/listener.h
$(C_PEERS): $(BUILD)/peers/%: loadtests/peers/%.c | bench-packages
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -pthread $< \
	    $(call module_flags,--cflags --libs,$(peer.$*)) -o $@

$(HANDSHAKER): loadtests/bench/handshakes.c | bench-packages
	$(call say,CC) $(CC) $(LANGUAGE) $(WARNINGS) -O2 -g -pthread $< \
	    $(call module_flags,--cflags --libs,openssl) -o $@

# Debian's compiler and crates, so nothing is fetched. Cargo works on a copy, because it writes a
# lock file beside the manifest.
CARGO := CARGO_HOME=$(abspath $(BUILD))/cargo RUSTC=/usr/bin/rustc /usr/bin/cargo --offline --quiet \
         --config 'source.crates-io.replace-with="debian"' \
         --config 'source.debian.directory="/usr/share/cargo/registry"'

$(foreach peer,$(RUST_PEERS),$(eval $(peer): $(call files_under,loadtests/peers/$(notdir $(peer)),*.rs)))
$(RUST_PEERS): $(BUILD)/peers/%: loadtests/peers/%/Cargo.toml | bench-packages
	@mkdir -p $(BUILD)/cargo && rm -rf $(BUILD)/cargo/$* && cp -R $(<D) $(BUILD)/cargo/$*
	$(call say,CARGO) MAKEFLAGS= $(CARGO) build --release \
	    --manifest-path $(BUILD)/cargo/$*/Cargo.toml --target-dir $(BUILD)/cargo/target
	@cp $(BUILD)/cargo/target/release/$* $@

# Debian's Go libraries are in a GOPATH, which only a build without modules looks at.
GO ?= go
$(BUILD)/peers/go-metrics: GO_LIBRARIES := GO111MODULE=off GOPATH=/usr/share/gocode
$(GO_PEERS): $(BUILD)/peers/%: loadtests/peers/%/main.go | bench-packages
	$(call say,GO) CGO_ENABLED=0 $(GO_LIBRARIES) $(GO) build -o $@ $<
