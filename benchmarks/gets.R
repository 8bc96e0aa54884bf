# Late effects by general-to-specific selection: gets.R DATA.csv (numbers, response last).
# Starts from lags 0 to 7 of every column and three of the response. Prints the columns kept.
data <- as.matrix(data.table::fread(commandArgs(TRUE)[1]))
d <- ncol(data) - 1
lags <- 7
x <- embed(data[, seq_len(d)], lags + 1)
colnames(x) <- paste0(colnames(data)[seq_len(d)], "@", rep(0:lags, each = d))

general <- gets::arx(data[-seq_len(lags), d + 1], ar = 1:3, mxreg = x, plot = FALSE)
# The diagnostics are off, as getsm gives no answer when the general model fails one.
specific <- gets::getsm(
  general, t.pval = 0.05 / ncol(x), max.paths = 5, keep = 1,
  ar.LjungB = NULL, arch.LjungB = NULL, print.searchinfo = FALSE, plot = FALSE
)
writeLines(unique(sub("@.*", "", intersect(names(coef(specific)), colnames(x)))))
