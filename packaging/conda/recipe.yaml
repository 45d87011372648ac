schema_version: 1

context:
  version: "0.1.0"

package:
  name: assay
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: win
  script:
    - cmake -S . -B build-conda -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_CUDA_COMPILER=NOTFOUND -DASSAY_FONT="$PREFIX/fonts/DejaVuSans.ttf"
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda

requirements:
  build:
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
  host:
    - cli11 >=2.6
    - fmt >=10
    - font-ttf-dejavu-sans-mono
    - freetype >=2.10
    - libboost-headers >=1.80
    - libcurl >=7.85
    - libhwy >=1.2
    - libpng >=1.6
    - libutf8proc >=2.8
    - nlohmann_json >=3.11
    - openssl >=3
    - pcre2 >=10.42
    - sqlite
    - sqlitecpp >=3.3
    - tbb-devel >=2021
    - tomlplusplus >=3.3
    - zlib
    - zstd >=1.5

tests:
  - package_contents:
      bin:
        - assay
      include:
        - assay_gate.h
      lib:
        - assay_gate
  - script:
      - assay --version
      - assay mirror mirror.gguf
      - assay score mirror.gguf --tokens 1,2,3

about:
  summary: Tells whether a build of an LLM engine is safe to ship on this machine
  license: MIT
  license_file: LICENSE
