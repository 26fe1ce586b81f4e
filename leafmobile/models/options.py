"""Each architecture's own switches, which `--option` sets."""

from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

LEAFNET_BLOCKS, LEAFNET_WIDEST = 11, 576

Stages = Literal["tuned", "original"]
Shortcut = Literal["max-pool", "avg-pool", "conv", "none"]
Attention = Literal["edca", "se", "eca", "srm", "none"]
Stem = Literal["msfem", "shufflenet", "resnet", "inception-resnet-v2"]


class Options(BaseModel):
    """A subclass lists the switches, each with its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    INHERITED: ClassVar[tuple[str, ...]] = ()
    """Those that the weights of a run fit no other value of, so that `--init` takes them from it."""

    @property
    def recipe_changes(self) -> dict[str, Any]:
        """Where these values call for other defaults than the architecture's recipe has."""
        return {}


def _is_cut(options: dict[str, Any]) -> bool:
    return (options.get("depth"), options.get("width")) != (LEAFNET_BLOCKS, LEAFNET_WIDEST)


class LeafNetOptions(Options):
    INHERITED = ("minimal", "depth", "width")

    texture: bool = True
    depth: int = Field(default=LEAFNET_BLOCKS, ge=2, le=LEAFNET_BLOCKS)
    """How many of the pretrained blocks are kept."""
    width: int = Field(default=LEAFNET_WIDEST, ge=16, le=LEAFNET_WIDEST)
    """The most channels of any block's expansion, and of the last layer."""
    minimal: bool = Field(default_factory=_is_cut)
    """Whether the trunk has 3 x 3 kernels and ReLU alone, with no squeeze-excite or hard-swish."""

    @field_validator("minimal")
    @classmethod
    def _cut_from_the_minimal_trunk(cls, minimal: bool, given: ValidationInfo) -> bool:
        if not minimal and _is_cut(given.data):
            raise ValueError("only the minimal trunk takes a depth or a width")
        return minimal

    @property
    def recipe_changes(self) -> dict[str, Any]:
        """The minimal trunk is chosen for speed, and has more to learn, above all once it is cut."""
        changes = {"size": 160, "batch_size": 32, "learning_rate": 2e-3, "head_pace": 2, "freeze": 0}
        return changes if self.minimal else {}


class MSNetOptions(Options):
    skip_blocks: bool = True
    search: bool = Field(default=True, validate_default=True)
    """Whether training ends with a whale search for the skip blocks' shares."""

    @field_validator("search")
    @classmethod
    def _needs_skip_blocks(cls, search: bool, given: ValidationInfo) -> bool:
        return search and given.data.get("skip_blocks", False)


class RemOptions(Options):
    INHERITED = ("stages", "shortcut", "attention", "stem", "mdfem")

    stages: Stages = "tuned"
    shortcut: Shortcut = "max-pool"
    """How a downsampling unit's input reaches its output. With `none` no unit is residual."""
    attention: Attention = "edca"
    stem: Stem = "msfem"
    mdfem: bool = True


class RegionOptions(Options):
    backbone: str = Field(default="tf_mobilenetv3_small_minimal_100.in1k", description="A name in timm.")
    boxes: int = Field(default=128, ge=2, le=512, description="Proposals for each photo.")


class RCNNOptions(RegionOptions):
    boxes: int = Field(default=32, ge=2, le=512, description="Each costs a pass of the backbone.")
