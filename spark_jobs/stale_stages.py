"""Run every stale Spark stage that a target needs, in one application. `storymine run` submits this."""

from storymine.pipeline.launch.arguments import plan_from, script_parser
from storymine.pipeline.launch.events import reporting_faults
from storymine.pipeline.stage import stale_stages
from storymine.pipeline.targets import TARGETS, spark_stages
from storymine.spark_jobs.runtime.job import run_stages

if __name__ == "__main__":
    parser = script_parser(__doc__)
    parser.add_argument("--target", choices=TARGETS, default="training")
    arguments = parser.parse_args()
    with reporting_faults():
        plan = plan_from(arguments)
        with plan.workspace.locked():
            run_stages(plan, stale_stages(spark_stages(plan, arguments.target), plan.tables))
