# Curved effects by penalised splines with AR(1) errors: mgcv.R DATA.csv [discrete]
# The data is numbers, response last. Each column has five knots, and rho comes from a first fit.
# Prints the columns that pass a Bonferroni test at 5%. `discrete` asks for bam's fastest method.
suppressPackageStartupMessages(library(mgcv))
data <- data.table::fread(commandArgs(TRUE)[1], data.table = FALSE)
discrete <- "discrete" %in% commandArgs(TRUE)[-1]
predictors <- head(names(data), -1)
model <- reformulate(sprintf("s(%s, k = 5)", predictors), tail(names(data), 1))

errors <- residuals(bam(model, data = data, discrete = discrete))
fit <- bam(model, data = data, discrete = discrete, rho = cor(head(errors, -1), tail(errors, -1)))
writeLines(predictors[summary(fit)$s.pv < 0.05 / length(predictors)])
