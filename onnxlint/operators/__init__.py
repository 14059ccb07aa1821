"""The built-in operators, a file for each family. `kit` holds what families share."""

from importlib import import_module

from onnxlint import Operator
from onnxlint.opsets import is_defined, split_qualified

# The operators in each file, in whichever domain, so that a run imports only those that it needs.
FAMILIES = {
    "activations": """Acos Acosh Affine Asin Asinh Atan Atanh BiasSplitGelu BitCast BitwiseNot Celu
        Cos Cosh Elu Erf Exp Expm1 GeGLU Gelu HardSigmoid HardSwish ImageScaler IsInf IsNaN
        LeakyRelu Log Log1p MemcpyFromHost MemcpyToHost Mish ParametricSoftplus QuickGelu Scale
        ScaledTanh Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign SwiGLU Swish Tan Tanh
        ThresholdedRelu""",
    "attention": "Attention FlexAttention LinearAttention RotaryEmbedding TensorScatter",
    "block_quantization": """GatherBlockQuantized MatMulBlockQuantizedFp4Weight
        MatMulBlockQuantizedFp8Weight MatMulBnb4 MatMulNBits MatMulNBitsMlp MatMulNBitsQkv""",
    "casts": "Cast CastLike",
    "control_flow": "If Loop Scan SequenceMap",
    "convolutions": """AveragePool CausalConvWithState Col2Im Conv ConvInteger ConvTranspose
        DeformConv FusedConv GlobalAveragePool GlobalMaxPool MaxPool NhwcConv QLinearConv
        ReorderInput ReorderOutput Upsample""",
    "einsum": "Einsum",
    "elementwise": """Abs Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Ceil Clip Div Dropout
        Equal Floor Greater GreaterOrEqual Less LessOrEqual Max Mean Min Mod Mul Neg Not Or Pow
        Reciprocal Relu Round Sqrt StringConcat Sub Sum Where Xor""",
    "experts": "MoE QMoE",
    "fused_activations": "BiasAdd BiasDropout BiasGelu BiasSoftmax FastGelu PRelu",
    "fused_attention": """Attention DecoderAttention DecoderMaskedMultiHeadAttention
        DecoderMaskedSelfAttention EmbedLayerNormalization LongformerAttention MultiHeadAttention
        PackedAttention PackedMultiHeadAttention QAttention QEmbedLayerNormalization
        RelativePositionBias RemovePadding RestorePadding""",
    "fused_rotary": "GemmaRotaryEmbedding MRotaryEmbedding RotaryEmbedding",
    "generators": """Bernoulli Constant ConstantOfShape EyeLike Multinomial RandomNormal
        RandomNormalLike RandomUniform RandomUniformLike Range Shape Size""",
    "grouped_attention": "GroupQueryAttention PagedAttention SparseAttention",
    "images": """AffineGrid GridSample ImageDecoder MaxRoiPool NonMaxSuppression Resize RoiAlign
        Upsample""",
    "indexing": """Compress Gather GatherElements GatherND NonZero OneHot Scatter ScatterElements
        ScatterND""",
    "joining": "CenterCropPad Concat Pad QLinearConcat Split",
    "linear_attention": "CausalConvWithState GatedRMSNorm LinearAttention LinearAttentionGate",
    "matrices": """CDist Det DynamicQuantizeMatMul FusedGemm FusedMatMul Gemm GemmFastGelu
        GroupedMatMul Inverse MatMul MatMulInteger MatMulInteger16 MatMulIntegerToFloat QGemm
        QLinearMatMul TransposeMatMul Trilu""",
    "ml": """ArrayFeatureExtractor Binarizer CastMap CategoryMapper DictVectorizer FeatureVectorizer
        Imputer LabelEncoder LinearClassifier LinearRegressor Normalizer OneHotEncoder SVMClassifier
        SVMRegressor Scaler ZipMap""",
    "normalization": """BatchNormalization GroupNorm GroupNormalization InstanceNormalization LRN
        LayerNormalization LpNormalization MeanVarianceNormalization RMSNormalization
        SimplifiedLayerNormalization SkipGroupNorm SkipLayerNormalization
        SkipSimplifiedLayerNormalization""",
    "pooling": """AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool MaxUnpool
        NhwcMaxPool QLinearAveragePool QLinearGlobalAveragePool""",
    "quantization": """DequantizeLinear DequantizePacked DynamicQuantizeLinear Pack QLinearAdd
        QLinearLeakyRelu QLinearMul QLinearSigmoid QLinearSoftmax QLinearWhere QuantizeLinear
        Unpack""",
    "recurrent": "DynamicQuantizeLSTM GRU LSTM RNN ReverseSequence",
    "reductions": """ArgMax ArgMin CumProd CumSum Hardmax LogCumSumExp LogSoftmax
        NegativeLogLikelihoodLoss QLinearReduceMean ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp
        ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare Softmax
        SoftmaxCrossEntropyLoss TopK Unique""",
    "reshaping": """DepthToSpace Expand ExpandDims Flatten Identity Reshape SpaceToDepth Squeeze
        Tile Transpose Unsqueeze""",
    "sequences": """ConcatFromSequence Optional OptionalGetElement OptionalHasElement SequenceAt
        SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength
        SplitToSequence""",
    "signals": "BlackmanWindow DFT HammingWindow HannWindow MelWeightMatrix STFT",
    "slicing": "Slice",
    "text": "MurmurHash3 RegexFullMatch StringNormalizer StringSplit TfIdfVectorizer Tokenizer",
    "training": "Adagrad Adam Gradient Momentum",
    "trees": "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor",
}


def onnxlint_operators(name: str) -> list[Operator]:
    domain, op_type = split_qualified(name)
    if not is_defined(domain, op_type):  # It came with a later onnx than the installed one.
        return []
    families = (family for family, names in FAMILIES.items() if op_type in names.split())
    modules = [import_module(f"{__name__}.{family}") for family in families]
    members = (member for module in modules for member in vars(module).values())
    return [member for member in members if isinstance(member, Operator)]
