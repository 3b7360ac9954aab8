dist_doc_DATA = README.md CHANGELOG.md \
  docs/architecture.md docs/developing.md docs/flight.md docs/format.md docs/install.md \
  docs/diff.md docs/limits.md docs/lttng.md docs/macros.md docs/performance.md docs/preload.md docs/reading.md \
  docs/recording.md docs/report.md docs/report.png docs/transport.md docs/tutorial.md \
  docs/functions.md docs/profile.md docs/query.md docs/service.md
