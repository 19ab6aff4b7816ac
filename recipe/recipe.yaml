# rattler-build build --recipe recipe
package:
  name: cudacfg
  version: 0.1.0

source:
  - path: ..

build:
  number: 0
  skip: not linux
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - sysroot_${{ target_platform }} 2.17.*
    - autoconf
    - automake
    - make
    - pkg-config
  host:
    - elfutils
    - jansson
    - libiconv
    - libconfig 1.7.*
  run:
    # The others add themselves.
    - libconfig 1.7.*

tests:
  - script:
      - cudacfg --version
      - 'echo "CUDA driver is a stub library" | cudacfg explain --no-scan'

about:
  summary: Find, check and prove the CUDA and cuDNN that a machine will use
  license: MIT AND BSD-3-Clause
  license_file:
    - LICENSE
    - inih/COPYRIGHT
