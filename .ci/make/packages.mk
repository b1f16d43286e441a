# What Weft needs from the system. A layer names its pkg-config modules in LAYER.modules, and the
# Debian package of each in debian.MODULE; needs.GOAL lists the further packages of a goal.

debian.cmocka := libcmocka-dev
debian.libpq := libpq-dev

LAYER_MODULES = $(foreach layer,$(LAYERS),$($(layer).modules))
BUILD_MODULES = $(sort $(LAYER_MODULES) $(PROGRAM_MODULES))
debian_packages = $(foreach module,$1,$(debian.$(module)))

needs.all = gcc libc6-dev pkg-config ca-certificates \
            $(call debian_packages,$(BUILD_MODULES)) $(LLHTTP_PACKAGE)
needs.test = libcmocka-dev python3-pytest curl openssl wrk procps clang \
             $(foreach part,$(LAYERS) examples,$($(part).test_packages))
needs.test-slow = python3-pytest curl
needs.test-postgres = python3-pytest postgresql libpq-dev
needs.fleet = python3-pytest haproxy prometheus wrk
needs.soak = python3 python3-hpack curl openssl nghttp2-client slowhttptest
needs.test-promtool = python3-pytest curl openssl prometheus
needs.test-node = libcmocka-dev python3-pytest openssl nodejs
needs.test-browser = python3-pytest openssl python3-selenium chromium chromium-driver
needs.test-client-peers = python3-pytest openssl nginx nodejs nghttp2-client
needs.test-testssl = libcmocka-dev python3-pytest openssl testssl.sh
needs.test-nghttp2 = $(needs.test)
needs.test-openssl = $(needs.test-c)
needs.check-windows = gcc-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64 cmake ninja-build \
                      dpkg-dev python3-pytest curl openssl wrk
needs.windows = $(needs.check-windows)
needs.check-bsd = libcmocka-dev cmake ninja-build dpkg-dev
needs.fuzz = clang libclang-rt-dev
needs.test-install = python3-pytest cmake git
needs.reference = python3
needs.format = clang-format
needs.lint = $(needs.test) libh2o-evloop-dev libpq-dev clang-format clang-tidy flake8 mypy
needs.test-c = libcmocka-dev python3
needs.test-asan = $(needs.test-c)
needs.test-faults = $(needs.test-c)
needs.test-tsan = $(needs.test-c)
needs.check-warnings = libcmocka-dev clang
needs.bench = nodejs node-ws nghttp2-client libcurl4-openssl-dev \
              python3 procps wrk libuv1-dev nginx libh2o-evloop-dev libssl-dev zlib1g-dev cargo \
              librust-hyper-dev librust-tokio-dev librust-tokio-openssl-dev openssl golang-go \
              golang-github-prometheus-client-golang-dev

have_module = $(shell $(PKG_CONFIG) --exists $1 2>/dev/null && echo yes)
missing_modules = $(strip $(foreach module,$1,$(if $(call have_module,$(module)),,$(module))))

# $(call module_flags,--cflags or --libs,MODULES). Their headers count as the system's, so that our
# warnings do not apply to them.
module_flags = $(if $(strip $2),$(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) $1 $2 2>/dev/null)))

# $(call require,NAMES,PACKAGES) is a recipe line that fails if NAMES is not empty.
require = @$(if $(strip $1),echo 'Missing: $(strip $1). Run `make setup`; on Debian it installs: \
          $(strip $2)' >&2; exit 1,:)
require_modules = $(call require,$(call missing_modules,$1),$(call debian_packages,$(call missing_modules,$1)))
