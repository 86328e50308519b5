# A Beam worker with sensegrow's dependencies, for Dataflow or Flink. docs/clusters.md says how to use it.
# Both versions must be the driver's.
ARG PYTHON=3.11
ARG BEAM=2.78.0
FROM apache/beam_python${PYTHON}_sdk:${BEAM}

COPY pyproject.toml constraints.txt README.md LICENSE /opt/sensegrow/
COPY bootstrap /opt/sensegrow/bootstrap
COPY rules /opt/sensegrow/rules
COPY transforms /opt/sensegrow/transforms
COPY sensegrow /opt/sensegrow/sensegrow
RUN pip install --no-cache-dir --constraint /opt/sensegrow/constraints.txt '/opt/sensegrow[languages]'

ENV NUMBA_CACHE_DIR=/tmp/numba
