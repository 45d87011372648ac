# The supported toolchain and libraries. `./dev` makes this environment by itself, and on Linux adds the
# headers of glibc 2.28, which is the oldest that the archive runs on.
name: assay
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - cxx-compiler=2.0.0
  - cmake=4.4.4
  - ninja=1.13.2
  - ccache=4.14
  # Libraries
  - cli11=2.7.2
  - fmt=12.2.0
  - font-ttf-dejavu-sans-mono=2.37
  - freetype=2.14.3
  - libboost-headers=1.91.0
  - libcurl=8.23.0
  - libhwy=1.4.0
  - libpng=1.6.59
  - libutf8proc=2.11.3
  - nlohmann_json=3.12.0
  - openssl=3
  - pcre2=10.47
  - sqlite=3.53.4
  - sqlitecpp=3.3.3
  - tbb-devel=2023.1.0
  - tomlplusplus=3.3.0
  - zlib=1.3.2
  - zstd=1.5.7
  # Tests; their Python packages are in tests/requirements.txt
  - gtest=1.17.0
  - python=3.12
  # Lint
  - clang-22=22.1.0
  - clang-tools=22.1.0
  - shellcheck=0.11.0
