# What `make package` and `make test-installs` need beyond ../environment.yml.
channels: [conda-forge]
dependencies:
  - patchelf=0.19
  - rattler-build=0.63
