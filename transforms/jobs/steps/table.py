"""The code of every step that follows the preparing of the text. The driver and the dry run both go by this."""

from sensegrow.bootstrap.rounds.steps import Step
from sensegrow.bootstrap.run.manifest import Manifest

from . import asking, classes, encoding, featurising, induction, round_zero, rounds
from .work import StepCode, no_job

_OF_WORDS = {
    Step.FIT: StepCode(round_zero.fit_job, round_zero.apply_model),
    Step.SURVEY: StepCode(round_zero.survey_job, round_zero.apply_survey),
    Step.DISTIL: StepCode(encoding.distil_job, encoding.apply_distilled),
    Step.TEACH: StepCode(encoding.teach_job, encoding.apply_taught),
    Step.SETTLE: StepCode(rounds.settle_job, rounds.apply_settled),
    Step.PRIOR: StepCode(round_zero.prior_job, round_zero.apply_prior),
    Step.WEIGH: StepCode(round_zero.weigh_job, round_zero.apply_weighed),
    Step.ADAPT: StepCode(round_zero.adapt_job, round_zero.apply_adapted),
    Step.START: StepCode(no_job, rounds.start),
    Step.CHECK: StepCode(encoding.check_job, encoding.apply_checked),
    Step.ASK: StepCode(asking.ask_job, asking.apply_asked),
    Step.READAPT: StepCode(round_zero.readapt_job, round_zero.apply_readapted),
    Step.ROUND: StepCode(rounds.round_job, rounds.apply_round),
    Step.TARGETS: StepCode(no_job, induction.choose),
    Step.VECTORS: StepCode(induction.vectors_job, induction.apply_vectors),
    Step.CLUSTER: StepCode(induction.cluster_job, induction.apply_clusters),
    Step.ASSIGN: StepCode(induction.assign_job, induction.apply_assigned),
}
_OF_TEXTS = {
    Step.FIT: StepCode(featurising.fit_job, featurising.apply_fitted),
    Step.FEATURISE: StepCode(featurising.featurise_job, featurising.apply_featurised),
    Step.ADAPT: StepCode(classes.adapt_job, round_zero.apply_readapted),
    Step.START: StepCode(no_job, classes.start),
    Step.ASK: StepCode(classes.ask_job, asking.apply_asked),
    Step.READAPT: StepCode(classes.readapt_job, round_zero.apply_readapted),
    Step.ROUND: StepCode(classes.round_job, classes.apply_round),
    Step.TRAIN: StepCode(classes.train_job, classes.publish),
}


def code_of(step: Step, manifest: Manifest) -> StepCode:
    return (_OF_TEXTS if manifest.traits.labels_texts else _OF_WORDS)[step]
