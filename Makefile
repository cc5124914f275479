# Each target installs what it needs, QGIS included. Add QGIS=conda to use QGIS 3.44.
RUN := scripts/with-qgis
NEEDING_QGIS := processing season_in_qgis dock

.PHONY: demo test test-api lint zip bench

demo:
	$(RUN) python scripts/demo.py demo

test:
	$(RUN) python -m pytest

test-api:
	QGIS=none $(RUN) python -m pytest $(NEEDING_QGIS:%=--ignore tests/test_%.py) -k "not test_installed or python_api"

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy -p truthtrail

zip:
	python3 scripts/make_zip.py dist

bench:
	$(RUN) python -m benchmarks.field_days
	$(RUN) python -m benchmarks.paper
	$(RUN) python -m benchmarks.accuracy
	$(RUN) python -m benchmarks.speed
	$(RUN) python -m benchmarks.interfaces
	$(RUN) python -m benchmarks.stalls
	$(RUN) python -m benchmarks.roads
	$(RUN) python -m benchmarks.stopping
	$(RUN) python -m benchmarks.intervals
	$(RUN) python -m benchmarks.sensing
	$(RUN) python -m benchmarks.tile_terms
	$(RUN) python -m benchmarks.tile_speed
	$(RUN) python -m pip install -q 'pyvrp==0.14.*'
	$(RUN) python -m benchmarks.solver
	$(RUN) python -m benchmarks.season_speed
