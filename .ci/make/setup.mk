# `make setup GOAL...`: installs what the goals need, then makes them.

GOALS := $(filter-out setup,$(MAKECMDGOALS))
PACKAGES := $(sort $(needs.all) $(foreach goal,$(or $(GOALS),test),$(needs.$(goal))))

.PHONY: setup $(GOALS)
setup:
	@.ci/install-packages $(PACKAGES)
	$(if $(GOALS),+@$(MAKE) $(GOALS))

$(GOALS): setup
	@:
