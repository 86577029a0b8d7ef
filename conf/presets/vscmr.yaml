# Li et al., 2019. The settings not named here are the paper's by default.
model: vscmr
features: {backbone: resnet152.tv_in1k, size: null}
network: {shortcut: false}
concepts: {leak_free: false, scope: story}
