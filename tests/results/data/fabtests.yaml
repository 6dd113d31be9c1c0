---
/opt/bin/fi_rma_bw -p verbs -o read -I 100 -m 10.0.0.1 :
- { xfer_size: 64, iterations: 100, total: 6400, time: 0.000200, MB/sec: 32.000000, usec/xfer: 2.000000, Mxfers/sec: 0.500000 }
- { xfer_size: 4096, iterations: 100, total: 409600, time: 0.000400, MB/sec: 1024.000000, usec/xfer: 4.000000, Mxfers/sec: 0.250000 }
