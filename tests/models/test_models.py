import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import save_file

from leafmobile.models import build_network
from leafmobile.models.timm_backbone import timm_backbone
from leafmobile.models.weights import load_backbone, save_weights
from leafmobile.util.errors import InputError


def test_msnet_has_the_specified_parameters():
    assert sum(weights.numel() for weights in build_network("msnet", 38, 224).parameters()) == 1_570_238


def test_both_skip_blocks_reach_the_answer():
    model = build_network("msnet", 3, 64).train()
    model.activations(255 * torch.rand(4, 3, 64, 64)).logits.square().sum().backward()

    assert all(skip[0].weight.grad.abs().sum() > 0 for skip in (model.backbone.skip1, model.backbone.skip2))


def test_no_network_is_an_error_and_never_a_start_from_scratch(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))

    with pytest.raises(InputError, match=r"Cannot get the ImageNet weights.*--init none"):
        build_network("msnet", 3, 64, pretrained=True)


def test_init_takes_a_runs_backbone_under_a_new_head(tmp_path):
    earlier, later = build_network("msnet", 5, 64), build_network("msnet", 3, 64)
    save_weights(earlier, tmp_path / "weights.safetensors")
    load_backbone(later, tmp_path / "weights.safetensors")

    torch.testing.assert_close(later.backbone.state_dict(), earlier.backbone.state_dict())
    with pytest.raises(InputError, match="another architecture"):
        load_backbone(build_network("timm:test_resnet", 3, 64), tmp_path / "weights.safetensors")


def test_init_takes_timms_own_file(tmp_path):
    weights = timm_backbone("mobilenetv3_small_100", pretrained=False).state_dict()
    save_file(weights, tmp_path / "model.safetensors")
    model = build_network("msnet", 3, 64)
    load_backbone(model, tmp_path / "model.safetensors")

    torch.testing.assert_close(model.backbone.trunk.state_dict(), weights)
