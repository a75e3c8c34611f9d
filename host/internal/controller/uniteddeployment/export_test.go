package uniteddeployment

const (
	MaxReplicas       = maxReplicas
	AnnotationWritten = annotationWritten
)

var OnlyProgress = onlyProgress
