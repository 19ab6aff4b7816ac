# A cuDNN program that checks its stack with cudacfg before it builds and installs.
#   rattler-build build --recipe examples/conda --channel CHANNEL-WITH-CUDACFG --channel conda-forge
context:
  # Set CUDNN_PIN to 8.9 to see the check stop the build.
  cudnn_pin: ${{ env.get("CUDNN_PIN", default="9.10") }}

package:
  name: cudnn-example
  version: "1.0"

source:
  - path: ../conv.c

build:
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - cudacfg
    - pkg-config
  host:
    - cuda-version 12.9.*
    - cuda-cudart-dev
    - cuda-crt-dev_${{ target_platform }}
    - cudnn ${{ cudnn_pin }}.*

tests:
  - script: conv
