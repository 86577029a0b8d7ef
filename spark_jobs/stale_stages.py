"""Run every stale Spark stage that a target needs, in one application. `storymine run` submits this."""

import importlib

from spark_jobs.job import run_stages
from storymine.pipeline.arguments import plan_from, script_parser
from storymine.pipeline.events import reporting_faults
from storymine.pipeline.stages import stale_stages

if __name__ == "__main__":
    parser = script_parser(__doc__)
    parser.add_argument("--target", choices=["rules", "training"], default="training")
    arguments = parser.parse_args()
    with reporting_faults():
        plan = plan_from(arguments)
        with plan.workspace.locked():
            stages = stale_stages(plan.stages(*plan.target(arguments.target)), plan.tables)
            run_stages(
                plan, [(stage, importlib.import_module(f"spark_jobs.{stage.job}").main) for stage in stages]
            )
