# What the examples need beyond Weft (see .ci/make/packages.mk). Each program records a dependency
# only on the libraries that it uses.

PROGRAM_MODULES := jansson sqlite3
examples.test_packages := apache2-utils nodejs bind9-dnsutils dnsperf
debian.jansson := libjansson-dev
debian.sqlite3 := libsqlite3-dev
