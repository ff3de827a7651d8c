"""AmpliGraph 1's pickle. Version 2 is read through its projector export."""

from aspecta.base.errors import InputError
from aspecta.formats.containers.pickles import look_up
from aspecta.formats.id_files import in_row_order
from aspecta.formats.vectors.source import RawVectors, VectorInput, model_found

FILES = ("*.model.pkl", "embeddings_projector.tsv", "*.ampkl", "saved_model.pb")
_VERSION_2 = (".ampkl", "saved_model.pb")


def claims(source: VectorInput) -> bool:
    return str(source).endswith(_VERSION_2) or look_up(source.content, "ent_to_idx") is not None


def read(source: VectorInput) -> RawVectors:
    if str(source).endswith(_VERSION_2):
        raise InputError(
            f"{source} is a TensorFlow model, as AmpliGraph 2 saves them. Call ampligraph.utils."
            "create_tensorboard_visualizations(model, 'folder'), and give that folder."
        )
    key = source.table_ending("model_params.0", "model_params.ent_emb")  # ConvKB's is a dict
    if key is None:
        raise InputError(f"{source} holds no entity vectors. Save the model after fitting it.")
    ids = in_row_order(look_up(source.content, "ent_to_idx"), source)
    return model_found("AmpliGraph", look_up(source.content, "class_name"), ids, source.matrix(key))
