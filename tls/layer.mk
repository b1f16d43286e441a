# What the TLS layer needs from the system (see .ci/make/packages.mk).

tls.modules := openssl
debian.openssl := libssl-dev
