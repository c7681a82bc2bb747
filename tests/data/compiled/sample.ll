; ModuleID = 'sample.cl'
source_filename = "sample.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64"

%struct.Cell = type { i8, i32, [2 x <3 x float>] }
%opencl.image2d_ro_t = type opaque
%opencl.sampler_t = type opaque
%struct.Pair = type { i32, float }
%opencl.event_t = type opaque

@table = addrspace(2) constant [2 x [2 x i32]] [[2 x i32] [i32 1, i32 2], [2 x i32] [i32 3, i32 4]], align 4
@row = addrspace(2) constant i32 addrspace(2)* bitcast (i8 addrspace(2)* getelementptr (i8, i8 addrspace(2)* bitcast ([2 x [2 x i32]] addrspace(2)* @table to i8 addrspace(2)*), i64 8) to i32 addrspace(2)*), align 8
@sample.tile = internal addrspace(3) global [2 x i32] undef, align 4
@.str = private unnamed_addr addrspace(2) constant [3 x i8] c"%d\00", align 1

; Function Attrs: convergent noinline norecurse nounwind optnone
define dso_local spir_func <2 x float> @turn(<2 x float> noundef %v, i32 noundef %order, %struct.Cell addrspace(1)* noundef %cell) #0 {
entry:
  %v.addr = alloca <2 x float>, align 8
  %order.addr = alloca i32, align 4
  %cell.addr = alloca %struct.Cell addrspace(1)*, align 8
  %seen = alloca i32, align 4
  store <2 x float> %v, <2 x float>* %v.addr, align 8
  store i32 %order, i32* %order.addr, align 4
  store %struct.Cell addrspace(1)* %cell, %struct.Cell addrspace(1)** %cell.addr, align 8
  store i32 0, i32* %seen, align 4
  br label %while.cond

while.cond:                                       ; preds = %while.body, %entry
  %0 = load %struct.Cell addrspace(1)*, %struct.Cell addrspace(1)** %cell.addr, align 8
  %count = getelementptr inbounds %struct.Cell, %struct.Cell addrspace(1)* %0, i32 0, i32 1
  %count.ascast = addrspacecast i32 addrspace(1)* %count to i32 addrspace(4)*
  %seen.ascast = addrspacecast i32* %seen to i32 addrspace(4)*
  %1 = load i32, i32* %order.addr, align 4
  %call = call spir_func zeroext i1 @_Z37atomic_compare_exchange_weak_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_(i32 addrspace(4)* noundef %count.ascast, i32 addrspace(4)* noundef %seen.ascast, i32 noundef 1, i32 noundef %1, i32 noundef 0) #6
  %lnot = xor i1 %call, true
  br i1 %lnot, label %while.body, label %while.end

while.body:                                       ; preds = %while.cond
  br label %while.cond

while.end:                                        ; preds = %while.cond
  %2 = load <2 x float>, <2 x float>* %v.addr, align 8
  %3 = shufflevector <2 x float> %2, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x float> %3
}

; Function Attrs: convergent
declare spir_func zeroext i1 @_Z37atomic_compare_exchange_weak_explicitPU3AS4VU7_AtomiciPU3AS4ii12memory_orderS4_(i32 addrspace(4)* noundef, i32 addrspace(4)* noundef, i32 noundef, i32 noundef, i32 noundef) #1

; Function Attrs: convergent noinline norecurse nounwind optnone
define dso_local spir_kernel void @sample(%struct.Cell addrspace(1)* noundef align 16 %cells, i32 addrspace(1)* noundef align 4 %out, <4 x i32> addrspace(1)* noundef align 16 %wide, %opencl.image2d_ro_t addrspace(1)* %image, %opencl.sampler_t addrspace(2)* %sampler, %struct.Pair* noundef byval(%struct.Pair) align 4 %given, i32 noundef %clash) #2 !kernel_arg_addr_space !3 !kernel_arg_access_qual !4 !kernel_arg_type !5 !kernel_arg_base_type !6 !kernel_arg_type_qual !7 !kernel_arg_name !8 {
entry:
  %cells.addr = alloca %struct.Cell addrspace(1)*, align 8
  %out.addr = alloca i32 addrspace(1)*, align 8
  %wide.addr = alloca <4 x i32> addrspace(1)*, align 8
  %image.addr = alloca %opencl.image2d_ro_t addrspace(1)*, align 8
  %sampler.addr = alloca %opencl.sampler_t addrspace(2)*, align 8
  %clash.addr = alloca i32, align 4
  %few = alloca [3 x i32], align 4
  %id = alloca i32, align 4
  %whole = alloca float, align 4
  %event = alloca %opencl.event_t*, align 8
  %tmp = alloca <4 x i8>, align 4
  %pixel = alloca <4 x float>, align 16
  %.compoundliteral = alloca <2 x float>, align 8
  %.compoundliteral12 = alloca <2 x i32>, align 8
  %.compoundliteral14 = alloca <2 x float>, align 8
  %.compoundliteral26 = alloca <4 x i32>, align 16
  store %struct.Cell addrspace(1)* %cells, %struct.Cell addrspace(1)** %cells.addr, align 8
  store i32 addrspace(1)* %out, i32 addrspace(1)** %out.addr, align 8
  store <4 x i32> addrspace(1)* %wide, <4 x i32> addrspace(1)** %wide.addr, align 8
  store %opencl.image2d_ro_t addrspace(1)* %image, %opencl.image2d_ro_t addrspace(1)** %image.addr, align 8
  store %opencl.sampler_t addrspace(2)* %sampler, %opencl.sampler_t addrspace(2)** %sampler.addr, align 8
  store i32 %clash, i32* %clash.addr, align 4
  %0 = bitcast [3 x i32]* %few to i8*
  call void @llvm.memset.p0i8.i64(i8* align 4 %0, i8 0, i64 12, i1 false)
  %call = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #7
  %conv = trunc i64 %call to i32
  store i32 %conv, i32* %id, align 4
  %1 = load i32 addrspace(1)*, i32 addrspace(1)** %out.addr, align 8
  %call1 = call spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3iPU3AS1Kim9ocl_event(i32 addrspace(3)* noundef getelementptr inbounds ([2 x i32], [2 x i32] addrspace(3)* @sample.tile, i64 0, i64 0), i32 addrspace(1)* noundef %1, i64 noundef 2, %opencl.event_t* null) #6
  store %opencl.event_t* %call1, %opencl.event_t** %event, align 8
  %event.ascast = addrspacecast %opencl.event_t** %event to %opencl.event_t* addrspace(4)*
  call spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef 1, %opencl.event_t* addrspace(4)* noundef %event.ascast) #6
  %2 = load i32, i32* %id, align 4
  %idxprom = sext i32 %2 to i64
  %arrayidx = getelementptr inbounds [2 x i32], [2 x i32] addrspace(3)* @sample.tile, i64 0, i64 %idxprom
  %3 = load i32, i32 addrspace(3)* %arrayidx, align 4
  switch i32 %3, label %sw.epilog [
    i32 1, label %sw.bb
    i32 2, label %sw.bb5
  ]

sw.bb:                                            ; preds = %entry
  %4 = load i32 addrspace(2)*, i32 addrspace(2)* addrspace(2)* @row, align 8
  %arrayidx2 = getelementptr inbounds i32, i32 addrspace(2)* %4, i64 1
  %5 = load i32, i32 addrspace(2)* %arrayidx2, align 4
  %6 = load i32, i32* %id, align 4
  %idxprom3 = sext i32 %6 to i64
  %arrayidx4 = getelementptr inbounds [3 x i32], [3 x i32]* %few, i64 0, i64 %idxprom3
  store i32 %5, i32* %arrayidx4, align 4
  br label %sw.bb5

sw.bb5:                                           ; preds = %entry, %sw.bb
  %arrayidx6 = getelementptr inbounds [3 x i32], [3 x i32]* %few, i64 0, i64 1
  %7 = load i32, i32* %arrayidx6, align 4
  %tobool = icmp ne i32 %7, 0
  br i1 %tobool, label %land.rhs, label %land.end

land.rhs:                                         ; preds = %sw.bb5
  %first = getelementptr inbounds %struct.Pair, %struct.Pair* %given, i32 0, i32 0
  %8 = load i32, i32* %first, align 4
  %astype = bitcast i32 %8 to <4 x i8>
  store <4 x i8> %astype, <4 x i8>* %tmp, align 4
  %9 = load <4 x i8>, <4 x i8>* %tmp, align 4
  %10 = extractelement <4 x i8> %9, i64 2
  %conv7 = sext i8 %10 to i32
  %tobool8 = icmp ne i32 %conv7, 0
  br label %land.end

land.end:                                         ; preds = %land.rhs, %sw.bb5
  %11 = phi i1 [ false, %sw.bb5 ], [ %tobool8, %land.rhs ]
  %land.ext = zext i1 %11 to i32
  %call9 = call spir_func i32 (i8 addrspace(2)*, ...) @printf(i8 addrspace(2)* noundef getelementptr inbounds ([3 x i8], [3 x i8] addrspace(2)* @.str, i64 0, i64 0), i32 noundef %land.ext) #6
  br label %sw.epilog

sw.epilog:                                        ; preds = %land.end, %entry
  %12 = load %opencl.image2d_ro_t addrspace(1)*, %opencl.image2d_ro_t addrspace(1)** %image.addr, align 8
  %13 = load %opencl.sampler_t addrspace(2)*, %opencl.sampler_t addrspace(2)** %sampler.addr, align 8
  store <2 x float> <float 0.000000e+00, float 1.000000e+00>, <2 x float>* %.compoundliteral, align 8
  %14 = load <2 x float>, <2 x float>* %.compoundliteral, align 8
  %15 = load i32, i32* %id, align 4
  %mul = mul nsw i32 2, %15
  %add = add nsw i32 0, %mul
  %16 = load %struct.Cell addrspace(1)*, %struct.Cell addrspace(1)** %cells.addr, align 8
  %call10 = call spir_func <2 x float> @turn(<2 x float> noundef %14, i32 noundef %add, %struct.Cell addrspace(1)* noundef %16) #6
  %call11 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f(%opencl.image2d_ro_t addrspace(1)* %12, %opencl.sampler_t addrspace(2)* %13, <2 x float> noundef %call10) #8
  store <4 x float> %call11, <4 x float>* %pixel, align 16
  %17 = load %opencl.image2d_ro_t addrspace(1)*, %opencl.image2d_ro_t addrspace(1)** %image.addr, align 8
  %18 = call spir_func %opencl.sampler_t addrspace(2)* @__translate_sampler_initializer(i32 18)
  store <2 x i32> <i32 7, i32 0>, <2 x i32>* %.compoundliteral12, align 8
  %19 = load <2 x i32>, <2 x i32>* %.compoundliteral12, align 8
  %call13 = call spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(%opencl.image2d_ro_t addrspace(1)* %17, %opencl.sampler_t addrspace(2)* %18, <2 x i32> noundef %19) #8
  store <2 x float> <float 3.000000e+00, float 4.000000e+00>, <2 x float>* %.compoundliteral14, align 8
  %20 = load <2 x float>, <2 x float>* %.compoundliteral14, align 8
  %call15 = call spir_func float @_Z6lengthDv2_f(<2 x float> noundef %20) #7
  %second = getelementptr inbounds %struct.Pair, %struct.Pair* %given, i32 0, i32 1
  %21 = load float, float* %second, align 4
  %add16 = fadd float %call15, %21
  %whole.ascast = addrspacecast float* %whole to float addrspace(4)*
  %call17 = call spir_func float @_Z5fractfPU3AS4f(float noundef %add16, float addrspace(4)* noundef %whole.ascast) #6
  %splat.splatinsert = insertelement <4 x float> poison, float %call17, i32 0
  %splat.splat = shufflevector <4 x float> %splat.splatinsert, <4 x float> poison, <4 x i32> zeroinitializer
  %add18 = fadd <4 x float> %call13, %splat.splat
  %22 = load <4 x float>, <4 x float>* %pixel, align 16
  %add19 = fadd <4 x float> %22, %add18
  store <4 x float> %add19, <4 x float>* %pixel, align 16
  call spir_func void @_Z7barrierj(i32 noundef 2) #6
  %23 = load <4 x float>, <4 x float>* %pixel, align 16
  %24 = load float, float* %whole, align 4
  %splat.splatinsert20 = insertelement <4 x float> poison, float %24, i32 0
  %splat.splat21 = shufflevector <4 x float> %splat.splatinsert20, <4 x float> poison, <4 x i32> zeroinitializer
  %mul22 = fmul <4 x float> %23, %splat.splat21
  %call23 = call spir_func <4 x i32> @_Z16convert_int4_satDv4_f(<4 x float> noundef %mul22) #7
  %25 = load i32, i32* %id, align 4
  %add24 = add nsw i32 %25, 1
  %conv25 = sext i32 %add24 to i64
  %26 = load i32 addrspace(1)*, i32 addrspace(1)** %out.addr, align 8
  %27 = addrspacecast i32 addrspace(1)* %26 to i32 addrspace(4)*
  call spir_func void @_Z7vstore4Dv4_imPU3AS4i(<4 x i32> noundef %call23, i64 noundef %conv25, i32 addrspace(4)* noundef %27) #6
  %28 = load i32, i32* %id, align 4
  %idxprom27 = sext i32 %28 to i64
  %arrayidx28 = getelementptr inbounds [3 x i32], [3 x i32]* %few, i64 0, i64 %idxprom27
  %29 = load i32, i32* %arrayidx28, align 4
  %vecinit = insertelement <4 x i32> <i32 -1, i32 undef, i32 undef, i32 undef>, i32 %29, i32 1
  %30 = load i32, i32* %id, align 4
  %idxprom29 = sext i32 %30 to i64
  %arrayidx30 = getelementptr inbounds [2 x i32], [2 x i32] addrspace(3)* @sample.tile, i64 0, i64 %idxprom29
  %31 = load i32, i32 addrspace(3)* %arrayidx30, align 4
  %call31 = call spir_func i32 @_Z21work_group_reduce_addi(i32 noundef %31) #6
  %vecinit32 = insertelement <4 x i32> %vecinit, i32 %call31, i32 2
  %32 = load <4 x float>, <4 x float>* %pixel, align 16
  %33 = load <4 x float>, <4 x float>* %pixel, align 16
  %call33 = call spir_func float @_Z3dotDv4_fS_(<4 x float> noundef %32, <4 x float> noundef %33) #7
  %conv34 = fptoui float %call33 to i32
  %vecinit35 = insertelement <4 x i32> %vecinit32, i32 %conv34, i32 3
  store <4 x i32> %vecinit35, <4 x i32>* %.compoundliteral26, align 16
  %34 = load <4 x i32>, <4 x i32>* %.compoundliteral26, align 16
  %35 = load <4 x i32> addrspace(1)*, <4 x i32> addrspace(1)** %wide.addr, align 8
  %36 = load i32, i32* %id, align 4
  %idxprom36 = sext i32 %36 to i64
  %arrayidx37 = getelementptr inbounds <4 x i32>, <4 x i32> addrspace(1)* %35, i64 %idxprom36
  store <4 x i32> %34, <4 x i32> addrspace(1)* %arrayidx37, align 16
  %37 = load i32 addrspace(1)*, i32 addrspace(1)** %out.addr, align 8
  %38 = addrspacecast i32 addrspace(1)* %37 to i32 addrspace(4)*
  %add.ptr = getelementptr inbounds i32, i32 addrspace(4)* %38, i64 2
  %39 = bitcast i32 addrspace(4)* %add.ptr to i8 addrspace(4)*
  %40 = call spir_func i8 addrspace(1)* @__to_global(i8 addrspace(4)* %39)
  %41 = bitcast i8 addrspace(1)* %40 to i32 addrspace(1)*
  %42 = load i32, i32* %id, align 4
  %call38 = call spir_func i32 @_Z21sub_group_shuffle_xorij(i32 noundef %42, i32 noundef 1) #6
  %call39 = call spir_func i32 @_Z10atomic_addPU3AS1Vii(i32 addrspace(1)* noundef %41, i32 noundef %call38) #6
  %43 = load i32, i32* %clash.addr, align 4
  %tobool40 = icmp ne i32 %43, 0
  br i1 %tobool40, label %if.then, label %if.end

if.then:                                          ; preds = %sw.epilog
  %44 = load i32, i32* %id, align 4
  %45 = load i32 addrspace(1)*, i32 addrspace(1)** %out.addr, align 8
  %arrayidx41 = getelementptr inbounds i32, i32 addrspace(1)* %45, i64 3
  store i32 %44, i32 addrspace(1)* %arrayidx41, align 4
  br label %if.end

if.end:                                           ; preds = %if.then, %sw.epilog
  ret void
}

; Function Attrs: argmemonly nocallback nofree nounwind willreturn writeonly
declare void @llvm.memset.p0i8.i64(i8* nocapture writeonly, i8, i64, i1 immarg) #3

; Function Attrs: convergent nounwind readnone willreturn
declare spir_func i64 @_Z13get_global_idj(i32 noundef) #4

; Function Attrs: convergent
declare spir_func %opencl.event_t* @_Z21async_work_group_copyPU3AS3iPU3AS1Kim9ocl_event(i32 addrspace(3)* noundef, i32 addrspace(1)* noundef, i64 noundef, %opencl.event_t*) #1

; Function Attrs: convergent
declare spir_func void @_Z17wait_group_eventsiPU3AS49ocl_event(i32 noundef, %opencl.event_t* addrspace(4)* noundef) #1

; Function Attrs: convergent
declare spir_func i32 @printf(i8 addrspace(2)* noundef, ...) #1

; Function Attrs: convergent nounwind readonly willreturn
declare spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_f(%opencl.image2d_ro_t addrspace(1)*, %opencl.sampler_t addrspace(2)*, <2 x float> noundef) #5

; Function Attrs: convergent nounwind readonly willreturn
declare spir_func <4 x float> @_Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i(%opencl.image2d_ro_t addrspace(1)*, %opencl.sampler_t addrspace(2)*, <2 x i32> noundef) #5

declare spir_func %opencl.sampler_t addrspace(2)* @__translate_sampler_initializer(i32)

; Function Attrs: convergent
declare spir_func float @_Z5fractfPU3AS4f(float noundef, float addrspace(4)* noundef) #1

; Function Attrs: convergent nounwind readnone willreturn
declare spir_func float @_Z6lengthDv2_f(<2 x float> noundef) #4

; Function Attrs: convergent
declare spir_func void @_Z7barrierj(i32 noundef) #1

; Function Attrs: convergent
declare spir_func void @_Z7vstore4Dv4_imPU3AS4i(<4 x i32> noundef, i64 noundef, i32 addrspace(4)* noundef) #1

; Function Attrs: convergent nounwind readnone willreturn
declare spir_func <4 x i32> @_Z16convert_int4_satDv4_f(<4 x float> noundef) #4

; Function Attrs: convergent
declare spir_func i32 @_Z21work_group_reduce_addi(i32 noundef) #1

; Function Attrs: convergent nounwind readnone willreturn
declare spir_func float @_Z3dotDv4_fS_(<4 x float> noundef, <4 x float> noundef) #4

; Function Attrs: convergent
declare spir_func i32 @_Z10atomic_addPU3AS1Vii(i32 addrspace(1)* noundef, i32 noundef) #1

declare spir_func i8 addrspace(1)* @__to_global(i8 addrspace(4)*)

; Function Attrs: convergent
declare spir_func i32 @_Z21sub_group_shuffle_xorij(i32 noundef, i32 noundef) #1

attributes #0 = { convergent noinline norecurse nounwind optnone "frame-pointer"="none" "min-legal-vector-width"="64" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #1 = { convergent "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #2 = { convergent noinline norecurse nounwind optnone "frame-pointer"="none" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="false" }
attributes #3 = { argmemonly nocallback nofree nounwind willreturn writeonly }
attributes #4 = { convergent nounwind readnone willreturn "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #5 = { convergent nounwind readonly willreturn "frame-pointer"="none" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #6 = { convergent }
attributes #7 = { convergent nounwind readnone willreturn }
attributes #8 = { convergent nounwind readonly willreturn }

!llvm.module.flags = !{!0}
!opencl.ocl.version = !{!1}
!opencl.spir.version = !{!1}
!llvm.ident = !{!2}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 2, i32 0}
!2 = !{!"Debian clang version 15.0.6"}
!3 = !{i32 1, i32 1, i32 1, i32 1, i32 0, i32 0, i32 0}
!4 = !{!"none", !"none", !"none", !"read_only", !"none", !"none", !"none"}
!5 = !{!"Cell*", !"int*", !"uint4*", !"image2d_t", !"sampler_t", !"Pair", !"int"}
!6 = !{!"Cell*", !"int*", !"uint __attribute__((ext_vector_type(4)))*", !"image2d_t", !"sampler_t", !"Pair", !"int"}
!7 = !{!"", !"", !"", !"", !"", !"", !""}
!8 = !{!"cells", !"out", !"wide", !"image", !"sampler", !"given", !"clash"}
