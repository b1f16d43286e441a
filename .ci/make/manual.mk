# The parts of the manual that are generated. They are committed, so that reading it needs no build.

.PHONY: reference chart
reference:
	@PYTHONPATH=.ci $(PYTHON) -m reference

# RESULTS may name the results.json of several runs of `make bench`.
RESULTS ?= $(BUILD)/bench/results.json
chart: $(RESULTS)
	@mkdir -p $(BUILD)
	@PYTHONPATH=loadtests $(PYTHON) -m bench.chart $^ >$(BUILD)/headline.svg
	mv $(BUILD)/headline.svg docs/headline.svg
