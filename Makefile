PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
FAULTS := tests/transforms/test_crashes.py tests/transforms/test_faults.py
# Some tests of every layer, none of which needs a browser or an encoder.
QUICK := $(addprefix tests/, \
	bootstrap/core bootstrap/corpus bootstrap/text bootstrap/inventory bootstrap/learners bootstrap/evidence \
	bootstrap/tagging bootstrap/evaluation bootstrap/rounds bootstrap/tasks rules/test_built_in.py rules/test_toml.py \
	transforms/test_steps.py transforms/test_engine.py transforms/test_resuming.py transforms/test_transforms.py \
	sensegrow/test_surface.py sensegrow/test_plain_code.py sensegrow/test_tag.py sensegrow/test_evaluate.py \
	bootstrap/knowledge/test_wordnet.py::test_a_shared_wordnet_is_read sensegrow/test_api.py::test_lesk_stands_in_for_nltks \
	transforms/test_stream.py::test_a_file_that_is_written_slowly_or_grows_is_labelled_once \
	sentences/test_oracles.py sentences/test_pair_rules.py \
	sensegrow/test_review.py::test_doubtful_occurrences_come_first_and_none_twice \
	formats/test_stored.py::test_its_models_answer_as_they_did formats/test_stored.py::test_a_run_of_classes_grows_on \
	sensegrow/test_docs.py::test_every_link_leads_to_a_file_and_a_heading)

.PHONY: install demo test test-quick test-faults lint test-install test-lowest test-airgap test-stores test-flink test-dataflow test-neural

install: $(READY)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sensegrow needs Python 3.11 or later; try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev,languages,llm,spacy]'
	@# pip would use one core. Some packages ship files that are no Python 3, and are never imported.
	@$(BIN)/python -m compileall -qq -j 0 .venv/lib bootstrap rules transforms sensegrow || true
	@touch $@

demo: $(READY)
	@$(BIN)/sensegrow demo

test: $(READY)
	@# Three processes keep two cores busy, since tests also wait for the disk.
	$(BIN)/python -m pytest --numprocesses 3 --dist worksteal $(FAULTS:%=--ignore=%)

test-quick: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(QUICK)

test-faults: $(READY)
	$(BIN)/python -m pytest --numprocesses 2 --dist worksteal $(FAULTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

test-install: $(READY)
	PYTHON=$(BIN)/python bash tests/install.sh

test-lowest:
	PYTHON=$(PYTHON) bash tests/lowest.sh

test-airgap: $(READY)
	PYTHON=$(BIN)/python bash tests/airgap.sh

.venv/fake-gcs-server:
	GOBIN=$(CURDIR)/.venv go install github.com/fsouza/fake-gcs-server@v1.56.1
	@touch $@

test-stores: $(READY) .venv/fake-gcs-server
	$(BIN)/sensegrow senses bank > /dev/null
	FAKE_GCS_SERVER=$(CURDIR)/.venv/fake-gcs-server bash tests/offline.sh $(BIN)/python -m pytest --numprocesses 2 tests/stores

.venv/flink.classpath: tests/clusters/pom.xml
	mvn --batch-mode --quiet --file $< dependency:build-classpath -Dmdep.outputFile=$(CURDIR)/$@
	@touch $@

test-flink: $(READY) .venv/flink.classpath
	$(BIN)/sensegrow senses bank > /dev/null
	FLINK_CLASSPATH=$$(cat .venv/flink.classpath) bash tests/offline.sh $(BIN)/python -m pytest tests/clusters/test_flink.py

# An environment of its own, since Google's libraries slow every import of Beam.
test-dataflow: $(READY)
	$(PYTHON) -m venv .venv/gcp
	.venv/gcp/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[gcp]' hypothesis psutil pytest
	$(BIN)/sensegrow senses bank > /dev/null
	bash tests/offline.sh .venv/gcp/bin/python -m pytest tests/clusters/test_dataflow.py

# An environment of its own, so that the other tests run without PyTorch, as most users do.
test-neural: $(READY)
	$(PYTHON) -m venv .venv/neural
	.venv/neural/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[neural]' hypothesis psutil pytest
	.venv/neural/bin/python -c 'import torch, transformers'
	.venv/neural/bin/python -m pytest tests/sentences/test_neural.py tests/sensegrow/test_encoder_weights.py
