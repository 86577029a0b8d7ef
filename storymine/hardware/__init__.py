"""Where networks run: the choice of device, CPU kernels and the sharing of cores."""
