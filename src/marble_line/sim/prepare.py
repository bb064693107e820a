"""Gets a simulated shift ready: its stone, its model, its settings and its folder."""

import random
import socket
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from marble_line.bringup.assembly import require_named_devices
from marble_line.bringup.catalogue import ProductFiles
from marble_line.bringup.device_limits import UNDER_GRIPPER
from marble_line.bringup.plant_settings import PlantSettings
from marble_line.bringup.settings import SHIPPED, Settings
from marble_line.common.errors import ImageError, UsageError
from marble_line.common.files import CONFIG, write_atomically
from marble_line.common.images import (
    NO_OPTIONS,
    ReadOptions,
    find_images,
    note_on_other_formats,
    write_image,
)
from marble_line.devices.server_settings import ServerSettings
from marble_line.grading import model_file
from marble_line.grading.data.dataset import Sample, load_dataset
from marble_line.line.stations.classifier import require_calibration
from marble_line.records.database import DATABASE, reading
from marble_line.records.integrity import require_intact
from marble_line.records.writing.writer import end_simulation
from marble_line.sim.planning.jobs import true_jobs
from marble_line.sim.planning.photos import FedPhoto
from marble_line.sim.planning.plan import Plan, step_for
from marble_line.sim.planning.scenario import Scenario, Stone
from marble_line.sim.rendering.optics import GREY_PATCH
from marble_line.sim.rendering.stone import GRADES, synthetic_slab
from marble_line.sim.world.supply import SYNTHETIC_SCALE
from marble_line.vision.segmentation.silhouette import NoSlab

if TYPE_CHECKING:
    from marble_line.grading.model import Model

MODEL = "model.marble"
PRODUCTS = "simulated-products"
RECIPE = "structure"
TAUGHT_PHOTOS = 40  # of each grade, at most
TAUGHT_SYNTHETIC = 24


@dataclass
class SimOptions:
    """What the `sim` command and `sim.launch.py` are asked for."""

    out: Path
    config: Path = SHIPPED
    images: Path | None = None
    read_options: ReadOptions = NO_OPTIONS
    model: Path | None = None
    scenario: Scenario = field(default_factory=Scenario)
    slabs: int | None = None
    seed: int = 0
    speed: float = 0.0
    record: Path | None = None
    console: bool = False
    overrides: dict[str, Any] = field(default_factory=dict)  # of settings, nested as in the file
    unreadable: list[str] = field(default_factory=list)  # filled in: photos that were passed over


def prepare(options: SimOptions, say: Callable[[str], None] = print) -> tuple[Settings, Plan]:
    """Choose the stone, train a model if none is given, and save the shift's settings and plan."""
    out, scenario = options.out.absolute(), options.scenario
    slabs = options.slabs or scenario.slabs
    config = options.config
    if scenario.cell and config == SHIPPED:
        config = CONFIG / "cells" / f"{scenario.cell}.yaml"
    settings = Settings.load(config).changed(scenario.settings, "the scenario's settings")
    settings = settings.changed(options.overrides, "params_file")
    settings = settings.without_secrets().changed(_simulated(settings, options, out))
    scenario.require_outlets(settings)
    if settings.plc_leads:
        require_named_devices(settings, config)
    thickest = max(job.settings.slabs.thickness for job in true_jobs(scenario, settings))
    waits_at = max(settings.devices.robot.waiting_height, thickest + UNDER_GRIPPER)
    settings = settings.changed({"devices": {"robot": {"waiting_height": waits_at}}})
    settings.require_workable(config)
    if scenario.stone == "plain" and (options.images or options.model):
        raise UsageError("a scenario on plain stone takes no --images and no --model")
    if scenario.products and (options.images or options.model or settings.classifier.model):
        raise UsageError("a scenario with products teaches its own models, on synthetic stone")
    teaches = scenario.stone != "plain" and not (options.model or settings.classifier.model)
    _refuse_to_overwrite(out, teaches)
    earlier_slabs, start = _continue_record(Path(settings.line.record))

    photos: tuple[FedPhoto, ...] = ()
    if scenario.stone != "plain":
        samples = _samples(options.images, options.read_options, say) if options.images else []
        random.Random(options.seed).shuffle(samples)
        path = options.model or Path(settings.classifier.model or out / MODEL)
        model = (
            _teach([each for each in samples if each.grade], settings, options, say)
            if teaches
            else _load(path)
        )
        require_calibration(model.calibration, "")
        changes: dict[str, Any] = {"classifier": {"model": str(path.absolute())}}
        if samples:
            photos = _untaught(samples, model, slabs, options, say)
            formats = dict.fromkeys(photo.format for photo in photos)
            changes["slabs"] = {"formats": [size.model_dump() for size in formats]}
            if any(photo.lies for photo in photos):
                changes["camera"] = {"grey_patch": ()}  # a real frame does not show the rig's
        settings = settings.changed(changes)
        settings.require_workable(config)
        if teaches:
            model.save(path)

    _write_products(settings, options, say)
    plan = Plan(
        out=out,
        start=start,
        slabs=slabs,
        # A PLC's trigger takes several steps to be answered, all while its slab is in view.
        step=step_for(settings.belt.speed * (2 if settings.plc_leads else 1)),
        seed=options.seed,
        speed=options.speed,
        attended=not options.console,
        scenario=scenario,
        photos=photos,
        earlier_slabs=earlier_slabs,
    )
    plan.result_file.unlink(missing_ok=True)
    plan.save(settings)
    return settings, plan


def _write_products(settings: Settings, options: SimOptions, say: Callable[[str], None]) -> None:
    """Give each of the scenario's products a file, and each of their stones a model."""
    scenario, catalogue = options.scenario, ProductFiles(settings)
    models = {"cream": settings.classifier.model} if settings.classifier.model else {}
    for name, product in scenario.products.items():
        if product.stone not in models:
            path = Path(settings.line.products, f"{product.stone}.marble")
            if scenario.stone == "plain":  # its grader needs no more than the file's name
                write_atomically(path, model_file.pack({"grades": GRADES}, {}))
            else:
                _teach([], settings, options, say, product.stone).save(path)
            models[product.stone] = str(path)
        catalogue.save(name, product.model_dump() | {"model": models[product.stone]})


def _samples(images: Path, read_options: ReadOptions, say: Callable[[str], None]) -> list[Sample]:
    """Photos that are not sorted into subfolders are fed without a grade."""
    found = find_images(images) if images.is_dir() else []
    if found and all(path.parent == images for path in found):
        if note := note_on_other_formats(images):
            say(note)
        return [Sample(path, path.name, "", read_options=read_options) for path in found]
    return load_dataset(images, read_options, say)


def _simulated(settings: Settings, options: SimOptions, out: Path) -> dict[str, Any]:
    """Whatever the file says, a simulation touches no real device and no real record."""
    return {
        "line": {
            "record": str(out / "record"),
            "products": str(out / PRODUCTS),
            "mode": "plc" if settings.plc_leads else "automatic",
        },
        "camera": {
            "calibration": "",
            "grey_patch": () if options.scenario.stone == "plain" else GREY_PATCH,
        },
        "devices": {
            kind: {"backend": "none" if device.backend == "none" else "sim"}
            for kind, device in settings.devices
            if kind != "plc"
        }
        | {
            "plc": {
                "server": ServerSettings(
                    port=_free_port() if settings.plc_leads else 0
                ).model_dump()
            }
        },
        "plant": PlantSettings().model_dump(),
        "robots": [
            robot.model_dump() | {"device": robot.device | {"backend": "sim"}}
            for robot in settings.robots
        ],
        "recorder": {"bag": str(options.record.absolute()) if options.record else ""},
        "console": {"enabled": options.console},
    }


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _refuse_to_overwrite(out: Path, teaches: bool) -> None:
    """A factory's own model and settings may well have the names that a shift gives to its."""
    shift = Plan(out=out, start=0, slabs=0)
    written = [shift.settings_file, shift.result_file, shift.sheet_file, *[out / MODEL] * teaches]
    for path in () if shift.file.exists() else written:
        if path.exists():
            raise UsageError(f"{path} would be overwritten; give the simulation another --out")


def _continue_record(folder: Path) -> tuple[int, float]:
    """How many slabs earlier shifts left on record, and a time after all of them."""
    now = float(int(time.time()))
    require_intact(folder / DATABASE)
    if not (folder / DATABASE).exists():
        return 0, now
    with reading(folder) as database:
        query = "SELECT max(last_seen), (SELECT max(rowid) FROM slabs) FROM runs"
        last_seen, slabs = database.execute(query).fetchone()
    now = max(now, last_seen or 0.0)
    end_simulation(folder, now)
    return slabs or 0, now


def _load(path: Path) -> "Model":
    from marble_line.grading.model import Model

    return Model.load(path)


def _teach(
    photos: list[Sample],
    settings: Settings,
    options: SimOptions,
    say: Callable[[str], None],
    stone: Stone = "cream",
) -> "Model":
    """On up to half of each grade's photos, or on synthetic slabs that will not be fed."""
    from marble_line.grading.recipe import Recipe
    from marble_line.grading.training.train import train

    recipe = Recipe.load(RECIPE)
    if photos:
        by_grade = defaultdict(list)
        for photo in photos:
            by_grade[photo.grade].append(photo)
        taught = [
            photo
            for alike in by_grade.values()
            for photo in alike[: max(2, min(TAUGHT_PHOTOS, len(alike) // 2))]
            if _read(photo, options) is not None
        ]
        say(f"Teaching the {RECIPE} recipe on {len(taught)} of the {len(photos)} photos")
        model = train(taught, recipe)
        for warning in model.card.expected.warnings:
            say(f"warning: {warning}")
        return model

    say(
        f"Teaching the {RECIPE} recipe on {TAUGHT_SYNTHETIC * len(GRADES)} synthetic slabs"
        + f" of {stone} stone" * (stone != "cream")
    )
    chance, taught = random.Random(f"taught {options.seed}"), []
    with TemporaryDirectory() as folder:
        for number, grade in enumerate(GRADES * TAUGHT_SYNTHETIC):
            size, name = chance.choice(settings.slabs.formats), f"{grade}/{number}.bmp"
            shape = (round(size.width / SYNTHETIC_SCALE), round(size.length / SYNTHETIC_SCALE))
            write_image(
                Path(folder, name), synthetic_slab(grade, shape, chance.getrandbits(48), stone)
            )
            taught.append(Sample(Path(folder, name), name, grade))
        return train(taught, recipe, metres_per_pixel=SYNTHETIC_SCALE)


def _untaught(
    samples: list[Sample],
    model: "Model",
    slabs: int,
    options: SimOptions,
    say: Callable[[str], None],
) -> tuple[FedPhoto, ...]:
    photos: list[FedPhoto] = []
    for sample in samples:
        rgb = _read(sample, options)
        if rgb is not None and not model.was_taught(rgb):
            try:
                photos.append(FedPhoto.of(sample, rgb, [photo.format for photo in photos]))
            except NoSlab as error:
                say(f"{sample.path} is not fed: {error}")
        if len(photos) == slabs:
            break
    if not photos:
        raise UsageError(f"{options.images}: every photo was taught to the model, or shows no slab")
    return tuple(photos)


def _read(sample: Sample, options: SimOptions) -> Any:
    try:
        return sample.read()
    except ImageError as error:
        if str(error) not in options.unreadable:
            options.unreadable.append(str(error))
        return None
